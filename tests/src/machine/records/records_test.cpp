// Histories that stay small however long the run.
#include "machine/records/records.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a file's long history is thinned evenly, and keeps its first and latest sizes") {
    FileGrowth growth;
    for (std::uint64_t bytes = 0; bytes <= 3001; ++bytes) {
        growth.note(microseconds(bytes), bytes);
    }
    // Of at most 1000 points, every fourth is the densest choice.
    std::vector<std::uint64_t> expected;
    for (std::uint64_t bytes = 0; bytes <= 3000; bytes += 4) {
        expected.push_back(bytes);
    }
    expected.push_back(3001);
    std::vector<std::uint64_t> kept;
    for (const FileGrowth::Point& point : growth.points()) {
        kept.push_back(point.bytes);
    }
    CHECK(kept == expected);
}

TEST_CASE("too many slices are joined, and those of different tasks lose their name") {
    TaskSlices slices;
    slices.most = 8;
    for (std::uint32_t turn = 0; turn < 100; ++turn) {
        slices.begin(CpuId{0}, TaskId{1}, "alone", TaskSlice::Kind::Workload, microseconds(turn));
        slices.begin(CpuId{1}, TaskId{2 + turn % 2}, "shared", TaskSlice::Kind::Workload, microseconds(turn));
        slices.end_all(microseconds(turn + 1));
    }
    CHECK(slices.all().size() <= 8);
    std::map<CpuId, Time> covered;
    for (const TaskSlice& slice : slices.all()) {
        CHECK(slice.start == covered[slice.cpu]);
        covered[slice.cpu] = slice.end;
        const bool is_mixed = slice.cpu == CpuId{1} && slice.end - slice.start > microseconds(1);
        CHECK((slices.name_of(slice) == "several tasks") == is_mixed);
    }
    CHECK(covered[CpuId{0}] == microseconds(100));
    CHECK(covered[CpuId{1}] == microseconds(100));
}

}  // namespace
}  // namespace tracefab::test
