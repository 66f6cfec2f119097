#include "tracefab/base/time/clock_ratio.hpp"

#include <random>

#include "models/support/bench.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a ratio of clocks leads to the edge that the time of an edge leads to") {
    const auto rates = {Frequency{32'768}, megahertz(200),         megahertz(400),        megahertz(850),
                        megahertz(1000),   Frequency{533'333'333}, Frequency{999'999'999}};
    Bench bench;
    std::mt19937_64 random(1);
    for (const Frequency first : rates) {
        for (const Frequency second : rates) {
            const ClockDomain from(bench.scheduler, first);
            const ClockDomain to(bench.scheduler, second);
            const ClockRatio ratio(from, to);
            std::uint64_t wrong = 0;
            for (std::uint64_t index = 0; index < 2000; ++index) {
                // The first edges, where clocks meet, and then any within an hour.
                const Cycle edge{index < 1000 ? index : random() % from.edge_at(seconds(3600)).count()};
                wrong += ratio(edge) != to.edge_at(from.time_of(edge)) ? 1 : 0;
            }
            CHECK(wrong == 0);
        }
    }
}

}  // namespace
}  // namespace tracefab::test
