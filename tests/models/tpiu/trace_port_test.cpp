#include <sstream>

#include "models/tpiu/tpiu_bench.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// The data bytes by ID that OpenCSD's deformatter finds in a capture.
std::map<unsigned, Bytes> unpack_with_lister(const Bytes& pins, const std::string& option) {
    const ScratchDir folder;
    write_file(folder / "pins.bin", std::string(pins.begin(), pins.end()));
    write_file(
        folder / "snapshot.ini",
        "[snapshot]\nversion=1.0\n[device_list]\ndevice0=core.ini\ndevice1=etm.ini\n[trace]\nmetadata=trace.ini\n");
    write_file(folder / "core.ini", "[device]\nname=cpu\nclass=core\ntype=Cortex-A53\n[regs]\n");
    write_file(folder / "etm.ini",
               "[device]\nname=etm\nclass=trace_source\ntype=ETM4\n[regs]\nTRCCONFIGR=0\nTRCTRACEIDR=0x10\n"
               "TRCIDR0=0x28000ea1\nTRCIDR1=0x4100f403\nTRCIDR2=0x488\nTRCIDR8=0\n");
    write_file(folder / "trace.ini",
               "[trace_buffers]\nbuffers=buffer0\n[buffer0]\nname=pins\nfile=pins.bin\nformat=coresight\n"
               "[source_buffers]\netm=pins\n[core_trace_sources]\ncpu=etm\n");
    std::istringstream listing(
        shell("cd " + quoted_word(folder.path()) + " && trc_pkt_lister -ss_dir . -o_raw_unpacked -logstdout " + option)
            .out);
    // Such as "Frame Data; Index 4; ID_DATA[0x10]; 02 04 05".
    const std::string mark = "ID_DATA[0x";
    std::map<unsigned, Bytes> by_id;
    for (std::string line; std::getline(listing, line);) {
        if (const std::size_t place = line.find(mark); place != std::string::npos) {
            std::istringstream words(line.substr(place + mark.size()));
            unsigned id = 0;
            std::string bracket;
            words >> std::hex >> id >> bracket;
            for (unsigned byte = 0; words >> byte;) {
                by_id[id].push_back(static_cast<std::uint8_t>(byte));
            }
        }
    }
    return by_id;
}

TEST_CASE("OpenCSD gets each source's bytes back from the pins") {
    const IdleFill fill = GENERATE(IdleFill::FullSync, IdleFill::HalfSync);
    TpiuBench bench({.idle_fill = fill, .capture_idle = GENERATE(false, true)});
    bench.program(GENERATE(3U, 16U), continuous_mode | tpiu::mark_trigger_in.mask());
    bench.write(tpiu::fscr, 5);
    std::map<unsigned, Bytes> expected{{raw(trigger_id), {0}}};
    for (unsigned burst = 0; burst < 60; ++burst) {
        const TraceId id{static_cast<std::uint8_t>(0x10 + burst % 3)};
        const std::uint64_t from = bench.source.bytes_queued();
        bench.source.queue(id, burst % 23, 1 + burst % 4, Cycle{burst / 4} * 3000);
        for (std::uint64_t offset = from; offset < bench.source.bytes_queued(); ++offset) {
            expected[raw(id)].push_back(pattern_byte(id, offset));
        }
    }
    bench.run_to(microseconds(50));
    bench.unit.trigger_in();
    bench.run_to(microseconds(51));
    bench.flush_and_stop();
    std::map<unsigned, Bytes> found =
        unpack_with_lister(bench.pins, fill == IdleFill::FullSync ? "-tpiu" : "-tpiu_hsync");
    found.erase(raw(padding_id));
    CHECK(found == expected);
}

TEST_CASE("a busy trace port sends its width in bits on every cycle, with a full sync as often as FSCR says") {
    const unsigned width = GENERATE(1U, 3U, 4U, 16U, 31U, 32U);
    const unsigned sync_period = GENERATE(0U, 4U);
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(width, normal_mode);
    bench.write(tpiu::fscr, sync_period);
    bench.source.queue(port_id, 100, 4, Cycle{1000});
    bench.run_to(microseconds(30));

    // The fourth beat completes a frame on ATB edge 1004, which enters the FIFO on 1005 and shows three edges later.
    const std::uint64_t first_edge = 1005 / 10 + 3;
    std::vector<Cycle> expected;
    for (std::uint64_t frame = 0; frame < 20; ++frame) {
        const std::uint64_t syncs = sync_period == 0 ? 0 : frame / sync_period;
        expected.emplace_back(first_edge - 1 + divide_up(128 * (frame + 1) + 32 * syncs, width));
    }
    bench.frame_ends.resize(expected.size());
    CHECK(bench.frame_ends == expected);
}

TEST_CASE("a trace port in bypass mode sends bare trace and an end marker") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(8, 0);
    bench.source.queue(port_id, 10);
    bench.run_to(microseconds(1));
    bench.flush_and_stop();
    Bytes expected = pattern_bytes(port_id, 40);
    expected.push_back(1);
    expected.resize(48);
    CHECK(bench.pins == expected);
    CHECK(counter(bench.unit, "frames") == 3);
    CHECK(counter(bench.unit, "port_busy_cycles") == 48);
}

TEST_CASE("after a long idle, a frame follows a whole piece of fill") {
    const unsigned width = GENERATE(1U, 3U, 20U, 32U);
    const IdleFill fill = GENERATE(IdleFill::FullSync, IdleFill::HalfSync);
    const std::uint64_t from = GENERATE(5000U, 7310U);
    TpiuBench bench({.idle_fill = fill}, GENERATE(port_paces()));
    bench.program(width, continuous_mode);
    bench.source.queue(port_id, 4, 4, Cycle{from});
    bench.run_to(microseconds(10));

    // The stream began on port edge 3.
    const std::uint64_t fill_bytes = fill == IdleFill::FullSync ? 4 : 2;
    const std::uint64_t first_bit = round_up((from + 5) / 10 * width, 8 * fill_bytes);
    CHECK(bench.frame_ends == std::vector{Cycle{2 + divide_up(first_bit + 128, width)}});
    CHECK(bench.pins.size() == (fill == IdleFill::FullSync ? 4 + 16 + 4 : 4 + 16));
}

TEST_CASE("all idle fill is captured on request") {
    TpiuBench bench({.idle_fill = IdleFill::HalfSync, .capture_idle = true}, GENERATE(port_paces()));
    bench.program(8, continuous_mode);
    bench.run_to(bench.port_clock.time_of(Cycle{2 + 10}));
    CHECK(bench.pins == Bytes{0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0x7F, 0xFF, 0x7F, 0xFF, 0x7F});
}

TEST_CASE("an idle TPIU is never ticked") {
    TpiuBench bench;
    bench.program(4, GENERATE(as<std::uint32_t>{}, 0, normal_mode, continuous_mode));
    bench.source.queue(port_id, 10);
    bench.run_to(microseconds(10));
    const std::uint64_t before = bench.scheduler.ticks();
    bench.run_to(seconds(1));
    CHECK(bench.scheduler.ticks() == before);
}

TEST_CASE("timed test patterns run in turn, and then trace resumes after a sync") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(8, normal_mode);
    bench.run_to(microseconds(1));
    bench.pins.clear();
    bench.write(tpiu::tprcr, 3);
    bench.write(tpiu::ctpmr, mask_of(tpiu::patterns, tpiu::timed_pattern));
    bench.source.queue(port_id, 4);
    CHECK(tpiu::timed_pattern.is_set(bench.read(tpiu::ctpmr)));
    bench.run_to(microseconds(2));
    CHECK(bench.read(tpiu::ctpmr) == tpiu::patterns.mask());
    CHECK(bench.frame_ends == std::vector{Cycle{100 + 12 + 4 + 16}});
    bench.pins.resize(16);
    CHECK(bench.pins ==
          Bytes{0x01, 0x02, 0x04, 0xFE, 0xFD, 0xFB, 0xAA, 0x55, 0xAA, 0xFF, 0x00, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F});
}

TEST_CASE("a continuous test pattern runs until it is cleared, low bit first") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(3, 0);
    bench.write(tpiu::ctpmr, mask_of(tpiu::walking_ones, tpiu::continuous_pattern));
    bench.run_to(bench.port_clock.time_of(Cycle{7}));
    bench.write(tpiu::ctpmr, 0);
    bench.run_to(microseconds(1));
    // The words 1, 2, 4, 1, 2, 4, 1 set bits 0, 4, 8, 9, 13, 17 and 18.
    CHECK(bench.pins == Bytes{0x11, 0x23, 0x06});
}

}  // namespace
}  // namespace tracefab::test
