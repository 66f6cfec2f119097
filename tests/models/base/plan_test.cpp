#include "tracefab/base/plan.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a plan times each of its instructions as a division would") {
    const std::uint64_t ipc = GENERATE(10, 333, 999, 1000, 1001, 2500, 15'999, 16'000);
    const std::uint64_t retired = GENERATE(0, 7, 123'456'789);
    const Cycle origin{41};
    Pacing pacing(ipc);
    pacing.restart(origin);
    pacing.retire(retired);
    const Plan plan({}, pacing, pacing.completion_of(0), Cycle::never());
    const Plan::Timing timing = plan.timing();
    CHECK(plan.most_work() > 600);
    std::uint64_t wrong = 0;
    for (std::uint64_t count = 0; count <= plan.most_work(); ++count) {
        const Cycle expected = origin + Cycle{((retired + count) * Pacing::ipc_scale + ipc - 1) / ipc};
        wrong += timing(count) != expected || plan.cycle_of(count) != expected ? 1 : 0;
    }
    CHECK(wrong == 0);
}

}  // namespace
}  // namespace tracefab::test
