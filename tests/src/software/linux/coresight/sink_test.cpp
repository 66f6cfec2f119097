// What a harvest delivers.
#include "software/linux/coresight/sink.hpp"

#include "src/software/linux/coresight/driven_board.hpp"
#include "support/catch.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

/// CPU 0 has traced part of the shipped sort, and its path is still up.
struct FilledSink : DrivenBoard {
    FilledSink(const PlatformDescription& description, const std::string& sink_name,
               const os::DriverParams& driver = {})
        : DrivenBoard(description, sink_name, driver) {
        REQUIRE(enable_path(0, lease));
        step([this](Processor& cpu) {
            Replay sort(source_dir() / "traces/sort.tfr");
            source().enable(cpu, {}, paths.front().trace_id);
            while (cpu.cpu().retired() < 100'000) {
                cpu.cpu().run(sort, {Privilege::User, TaskId{1}});
            }
            source().disable(cpu);
            cpu.delay(microseconds(100));
        });
    }

    os::Harvest harvest(std::uint64_t room) {
        os::Harvest result;
        const BufferPart space{machine.memory.allocate(4 * mebibyte).value(), 0, room};
        step([&](Processor& cpu) { result = sink().harvest(cpu, space); });
        return result;
    }

    Bytes bytes_of(const BufferPart& frames) const {
        Bytes bytes;
        machine.memory.peek(frames, [&](ByteView piece) { bytes.insert(bytes.end(), piece.begin(), piece.end()); });
        return bytes;
    }

    os::SinkLease lease = sink().lease_for_perf(mebibyte).value();
};

TEST_CASE("a harvest that does not fit keeps the newest whole frames, with a barrier over the first") {
    const auto [platform, sink] = GENERATE(table<std::string, std::string>(
        {{"juno", "tmc_etr0"}, {"juno", "tmc_etf0"}, {"soc600", "tmc_etr0"}, {"etb10", "etb0"}}));
    CAPTURE(platform, sink);
    const PlatformDescription description = shipped_platform(platform);
    const auto harvested = [&description, name = sink](std::uint64_t room) {
        FilledSink board(description, name);
        const os::Harvest harvest = board.harvest(room);
        return std::pair(board.bytes_of(harvest.frames), harvest.lost);
    };
    const Bytes all = harvested(mebibyte).first;
    REQUIRE(all.size() > 1000);
    Bytes expected(all.end() - 992, all.end());
    for (std::size_t index = 0; index < 16; ++index) {
        expected[index] = index % 4 == 3 ? 0x7F : 0xFF;
    }
    CHECK(harvested(1000) == std::pair(expected, true));
}

TEST_CASE("an ETR is flushed and stopped before its pointers are read, and gives what lies between them") {
    FilledSink board(shipped_platform("juno"), "tmc_etr0");
    const os::Harvest harvest = board.harvest(mebibyte);
    CHECK(board.accesses_to("tmc_etr0") == "{ FFCR FFCR=1133 FFCR=1173 FFCR STS RRP RRPHI RWP RWPHI STS }");
    CHECK(!harvest.lost);
    REQUIRE(harvest.frames.size != 0);
    CHECK(harvest.frames.size == harvest.reading.value().write_pointer - board.lease.memory.data.base);
    CHECK(board.bytes_of(harvest.frames) == board.bytes_of({board.lease.memory.data, 0, harvest.frames.size}));
}

TEST_CASE("a RAM that has wrapped gives all that it holds, and counts as a loss") {
    FilledSink board(shipped_platform("juno", {"tmc_etf0.size=4KiB"}), "tmc_etf0");
    const os::Harvest harvest = board.harvest(mebibyte);
    CHECK(harvest.frames.size == 4096);
    CHECK(harvest.lost);
}

TEST_CASE("two users that harvest before either lets go each leave the trace to the other, unless that is atomic") {
    using Release = os::DriverParams::SinkRelease;
    const Release release = GENERATE(Release::Linux, Release::Atomic);
    FilledSink board(shipped_platform("juno"), "tmc_etr0", {.sink_release = release});
    REQUIRE(board.enable_path(1, board.lease));
    CHECK(board.harvest(mebibyte).frames.size == 0);
    CHECK(board.visits().empty());
    const os::Harvest second = board.harvest(mebibyte);
    CHECK((second.frames.size == 0) == (release == Release::Linux));
    CHECK(!second.lost);
}

}  // namespace
}  // namespace tracefab::test
