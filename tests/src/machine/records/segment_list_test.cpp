#include "machine/records/segment_list.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("long lists of segments come back whole, and each traced position is found") {
    // Segment n has positions 10n to 10n + 6, in two parts that are joined. Every third is not traced.
    constexpr std::uint32_t length = 1000;
    const auto is_traced = [](std::uint64_t number) { return number % 3 != 0; };
    std::array<SegmentList, 2> lists;
    for (std::uint32_t number = 0; number < length; ++number) {
        for (std::uint32_t list = 0; list < lists.size(); ++list) {
            Segment part{.position = std::uint64_t{10} * number,
                         .count = 3,
                         .task = TaskId{number + list},
                         .coverage = is_traced(number) ? Coverage::Traced : Coverage::Disabled};
            lists[list].add(part, true);
            part.position += 3;
            part.task_offset = 3;
            part.count = 4;
            lists[list].add(part, true);
        }
    }
    for (std::uint32_t list = 0; list < lists.size(); ++list) {
        std::uint32_t seen = 0;
        lists[list].for_each([&](const Segment& segment) {
            REQUIRE(segment.task == TaskId{list + seen++});
            REQUIRE(segment.count == 7);
        });
        CHECK(seen == length);
        for (std::uint32_t step = 0; step < 10 * length + 10; ++step) {
            const std::uint32_t position = step * 997 % (10 * length + 10);
            const std::optional<Segment> found = lists[list].traced_at(position);
            REQUIRE(found.has_value() == (position < 10 * length && position % 10 < 7 && is_traced(position / 10)));
            REQUIRE((!found || found->task == TaskId{position / 10 + list}));
        }
    }
}

}  // namespace
}  // namespace tracefab::test
