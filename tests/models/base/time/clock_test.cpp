#include "tracefab/base/time/clock.hpp"

#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab::test {
namespace {

/// Asks for a tick on every third edge.
struct EveryThird : Component {
    explicit EveryThird(ClockDomain& clock) : Component("metronome", clock) { wake(); }

    Cycle tick(Cycle cycle) override {
        if (cycle.count() % 3 == 0) {
            nanoseconds_seen.push_back(whole_nanoseconds(now()));
        }
        return Cycle{round_up(cycle.count() + 1, 3)};
    }

    std::vector<std::uint64_t> nanoseconds_seen;
};

void wait_until(Bench& bench, Time time) {
    sc_core::wait(bench.scheduler.to_kernel(time - bench.scheduler.kernel_time()));
}

TEST_CASE("a new frequency holds from the end of the cycle that has begun, and past edges keep their times") {
    Bench bench(GENERATE(each_pace()));
    const EveryThird metronome(bench.clock);
    bench.run_thread([&] {
        wait_until(bench, Time{7'500});
        bench.clock.set_frequency(megahertz(100));
        wait_until(bench, nanoseconds(80));
    });
    // Edge 8 is at 8 ns, and then there is one every 10 ns.
    CHECK(metronome.nanoseconds_seen == std::vector<std::uint64_t>{3, 6, 18, 48, 78});
    CHECK(bench.clock.time_of(Cycle{5}) == nanoseconds(5));
    CHECK(bench.clock.edge_at(nanoseconds(6)) == Cycle{6});
    CHECK(bench.clock.edge_at(nanoseconds(37)) == Cycle{10});
    CHECK(bench.clock.length_of(Cycle{2}) == nanoseconds(20));
}

TEST_CASE("a gate holds edges back without counting them, and lets them through again in step") {
    Bench bench(GENERATE(each_pace()));
    const EveryThird metronome(bench.clock);
    bench.run_thread([&] {
        wait_until(bench, Time{7'500});
        bench.clock.stop();
        CHECK(bench.clock.time_of(Cycle{8}) == Time::never());
        wait_until(bench, Time{100'250});
        CHECK(bench.clock.edge_at(nanoseconds(100)) == Cycle{7});
        bench.clock.start();
        wait_until(bench, Time{106'500});
    });
    CHECK(bench.clock.time_of(Cycle{8}) == nanoseconds(101));
    CHECK(metronome.nanoseconds_seen == std::vector<std::uint64_t>{3, 6, 102, 105});
}

}  // namespace
}  // namespace tracefab::test
