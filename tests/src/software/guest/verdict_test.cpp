// Files made by hand, against harvests made by hand. No QEMU runs.
#include <fmt/core.h>

#include <random>

#include "software/guest/verdict/flaws.hpp"
#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr std::size_t page = 4096;

struct VerdictBench : Board {
    /// Has the ETR write the frames, and a CPU come for all but the first `overwritten` bytes.
    void harvest(const Bytes& frames, std::uint64_t overwritten = 0) {
        guest::SinkWatch::Sink& etr = watch.sinks.back();
        const std::uint64_t first = etr.journal.size();
        etr.journal.append(frames, {.payloads = Bytes(frames.size() / frame_size)}, Address{0x8000'0000});
        etr.harvests.push_back(watch.harvests.size());
        watch.harvests.push_back({.sink = watch.sinks.size() - 1,
                                  .frames = {first + overwritten / frame_size, etr.journal.size()},
                                  .was_full = overwritten != 0});
    }
    /// Each as "KIND@OFFSET+BYTES ".
    std::string flaws_of_dump(const Bytes& dump) {
        write_whole_file(folder / "dump", dump);
        const guest::KeptFiles kept = find_kept_files(std::vector<std::filesystem::path>{"dump"}, folder.path(), watch);
        if (kept.empty()) {
            return "no dump";
        }
        std::string text;
        for (const guest::Flaw& flaw : flaws_of_trace(kept.front(), watch)) {
            text += fmt::format("{}@{}+{} ", flaw.json().find("kind")->string(), *flaw.position, flaw.bytes);
        }
        return text;
    }

    Bytes noise(std::size_t size) {
        Bytes bytes(size);
        std::ranges::generate(bytes, [this] { return static_cast<std::uint8_t>(random()); });
        return bytes;
    }

    std::mt19937 random{1};
    guest::Chronicle chronicle{platform, KernelLevel::El1};
    guest::SinkWatch watch{platform, ledger, chronicle};
};

Bytes pages_of(const Bytes& all, std::initializer_list<std::size_t> numbers) {
    Bytes bytes;
    for (const std::size_t number : numbers) {
        const ByteView one = ByteView(all).subspan(number * page, page);
        bytes.insert(bytes.end(), one.begin(), one.end());
    }
    return bytes;
}

Bytes with_barrier_at(std::size_t offset, Bytes bytes) {
    std::ranges::copy(barrier_frame, &bytes.at(offset));
    return bytes;
}

TEST_CASE_METHOD(VerdictBench, "verdict: each way in which a dump differs from its harvest is named and placed") {
    // More than a journal keeps in memory.
    const Bytes trace = noise(6 * page);
    harvest(trace);
    Bytes changed = trace;
    SECTION("none") {
        CHECK(flaws_of_dump(trace).empty());
    }
    SECTION("a page left out") {
        CHECK(flaws_of_dump(pages_of(trace, {0, 1, 3, 4, 5})) == "left_out@8192+4096 ");
    }
    SECTION("half of it") {
        CHECK(flaws_of_dump(pages_of(trace, {0, 1, 2})) == "left_out@12288+12288 ");
    }
    SECTION("a page twice") {
        CHECK(flaws_of_dump(pages_of(trace, {0, 1, 2, 3, 1, 4, 5})) == "repeated@16384+4096 ");
    }
    SECTION("the start at the end") {
        CHECK(flaws_of_dump(pages_of(trace, {2, 3, 4, 5, 0, 1})) == "out_of_order@16384+8192 ");
    }
    SECTION("a page of zeros") {
        std::fill_n(&changed[page], page, 0);
        CHECK(flaws_of_dump(changed) == "foreign@4096+4096 ");
    }
    SECTION("one bit") {
        changed[5000] ^= 1U;
        CHECK(flaws_of_dump(changed) == "foreign@4992+16 ");
    }
    SECTION("a word too many") {
        changed.insert(changed.begin() + 5 * page, 4, 0xAA);
        CHECK(flaws_of_dump(changed) == "foreign@20480+4 misaligned@20484+4096 ");
    }
    SECTION("a barrier where nothing was lost") {
        const std::size_t offset = GENERATE(0, 160);
        CHECK(flaws_of_dump(with_barrier_at(offset, trace)) == fmt::format("misplaced_barrier@{}+16 ", offset));
    }
    SECTION("nothing of it but its size") {
        CHECK(flaws_of_dump(Bytes(trace.size())) == "foreign@0+24576 ");
    }
    SECTION("the whole buffer, of which it filled little") {
        changed.resize(mebibyte);
        CHECK(flaws_of_dump(changed) == "foreign@24576+1024000 ");
    }
    SECTION("an archive that holds it") {
        changed.insert(changed.begin(), 512, 'x');
        CHECK(flaws_of_dump(changed) == "no dump");
    }
    SECTION("another file") {
        CHECK(flaws_of_dump(noise(5 * page)) == "no dump");
    }
}

TEST_CASE_METHOD(VerdictBench, "verdict: a loop that wrapped the buffer twice is placed by its harvests") {
    Bytes loop;
    for (const Bytes round = noise(3 * frame_size); loop.size() < 6 * page;) {
        loop.insert(loop.end(), round.begin(), round.end());
    }
    harvest(loop, 4 * page);
    harvest(loop, 4 * page);
    const Bytes newest = pages_of(loop, {4, 5});
    Bytes both = with_barrier_at(0, newest);
    SECTION("with a barrier at each start") {
        std::ranges::copy(Bytes(both), std::back_inserter(both));
        CHECK(flaws_of_dump(both).empty());
    }
    SECTION("without one") {
        CHECK(flaws_of_dump(newest) == "missing_barrier@0+0 ");
    }
}

TEST_CASE_METHOD(VerdictBench, "verdict: sound dumps of any loops, in any number, have no flaw") {
    const unsigned seed = GENERATE(range(0U, 40U));
    CAPTURE(seed);
    random.seed(seed);
    const Bytes round = noise((1 + random() % 5) * frame_size);
    Bytes dumps;
    for (auto count = 1 + random() % 6; count != 0; --count) {
        // As with a sync and the formatter's padding, only the ends differ from the loop.
        Bytes trace(frame_size, 0x80);
        for (auto rounds = 1 + random() % 400; rounds != 0; --rounds) {
            trace.insert(trace.end(), round.begin(), round.end());
        }
        trace.resize(trace.size() + frame_size, 0x01);
        const std::size_t overwritten = trace.size() - std::min(trace.size(), page);
        harvest(trace, overwritten);
        const Bytes newest(trace.begin() + static_cast<std::ptrdiff_t>(overwritten), trace.end());
        if (count == 1 || random() % 3 != 0) {
            std::ranges::copy(overwritten != 0 ? with_barrier_at(0, newest) : newest, std::back_inserter(dumps));
        }
    }
    CHECK_THAT(flaws_of_dump(dumps), Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
