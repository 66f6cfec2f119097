#include <random>

#include "files/recording/reader.hpp"
#include "files/recording/writer.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

/// Straight code, so that a block's address tells how many instructions came before it. A chunk holds 32,768 blocks.
struct StraightRecording {
    static constexpr std::size_t blocks = 4 * 32'768 + 100;

    explicit StraightRecording(const std::vector<std::size_t>& traps_before) {
        RecordingWriter writer(scratch / "a.tfr");
        writer.begin_task({.id = TaskId{1}, .isa = &aarch64::isa, .name = "task"});
        for (std::size_t index = 0; index < blocks; ++index) {
            if (std::ranges::count(traps_before, index) != 0) {
                writer.add(Trap{}, {});
                stops.push_back(total);
            }
            const auto count = static_cast<std::uint32_t>(1 + index % 5);
            writer.add(Block{.start = Address{4 * total}, .next = Address{4 * (total + count)}, .count = count});
            total += count;
        }
        stops.push_back(total);
        writer.finish(true);
        reader = std::make_shared<RecordingReader>(scratch / "a.tfr");
    }

    ScratchDir scratch;
    std::uint64_t total = 0;
    std::vector<std::uint64_t> stops;  ///< The instructions before each trap, and the end.
    std::shared_ptr<RecordingReader> reader;
};

TEST_CASE("a replay skips to any block short of its next trap, which it knows once the chunks have been read") {
    // At the start of a chunk and at its end, with two chunks between that have none.
    const StraightRecording recording({70, 32'768, 4 * 32'768 - 1});
    REQUIRE(recording.reader->chunk_count(0) == 5);
    std::mt19937_64 random(1);
    for (int pass = 0; pass < 20; ++pass) {
        Replay replay(recording.reader, 0, 0);
        std::uint64_t retired = 0;
        auto stop = recording.stops.begin();
        for (; replay.peek() != nullptr; replay.pop()) {
            if (std::holds_alternative<Trap>(*replay.peek())) {
                REQUIRE(retired == *stop++);
                continue;
            }
            const std::uint64_t stretch = replay.clear_stretch();
            REQUIRE((pass == 0 ? retired + stretch <= *stop : retired + stretch == *stop));
            const std::uint64_t most = random() % 3 == 0 ? stretch - 1 : random() % stretch;
            const std::uint64_t skipped = replay.skip(most);
            const auto& next = std::get<Block>(*replay.peek());
            REQUIRE(raw(next.start) == 4 * (retired + skipped));
            REQUIRE(most - skipped < next.count);
            retired += skipped + next.count;
        }
        CHECK(retired == recording.total);
    }
}

}  // namespace
}  // namespace tracefab::test
