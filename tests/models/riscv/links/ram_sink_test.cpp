#include "models/riscv/links/ram_sink_bench.hpp"

namespace tracefab::test {
namespace {

struct LoneSinkBench : RamSinkBench {
    explicit LoneSinkBench(const SchedulerParams& pace, const RvRamSinkParams& params = {},
                           Time latency = nanoseconds(20), bool linked = true)
        : RamSinkBench(pace, params, latency) {
        source.out.bind(sink.in);
        if (linked) {
            sink.axi.bind(memory.add_port());
        }
        begin({&source, &sink, &memory});
    }

    MessageSource source{"source", clock};
};

/// SRAM, and a place in memory that is 48 bytes short of a 4 KiB boundary.
auto each_base() {
    return Catch::Generators::values<std::uint64_t>({0, memory_base + 0xFD0});
}

Bytes padded(Bytes bytes, std::uint8_t idle) {
    bytes.resize(round_up(bytes.size(), 16), idle);
    return bytes;
}

TEST_CASE("a RAM sink has the modes that its parameters and its link give it") {
    const auto [sram, system_memory, linked, implementation, lowest, highest] =
        GENERATE(table<std::uint32_t, bool, bool, std::uint32_t, std::uint32_t, std::uint32_t>(
            {{1024, true, true, 0x3901, 0x009, 0x11B},
             {0, true, true, 0x2901, 0x019, 0x11B},
             {1024, false, true, 0x1901, 0x009, 0x10B},
             {1024, true, false, 0x1901, 0x009, 0x10B},
             {0, true, false, 0x0901, 0x009, 0x109}}));
    LoneSinkBench bench({}, {.sram_size = sram, .system_memory = system_memory}, {}, linked);
    CHECK(LoneSinkBench::read(bench.sink, 4) == implementation);
    LoneSinkBench::write(bench.sink, 0, is_active);
    CHECK(LoneSinkBench::read(bench.sink, 0) == lowest);
    CHECK(LoneSinkBench::read(bench.sink, ram_data) == 0);
    LoneSinkBench::write(bench.sink, 0, ~0U);
    CHECK(LoneSinkBench::read(bench.sink, 0) == highest);
}

TEST_CASE("a tool can probe the range of a RAM sink's addresses") {
    LoneSinkBench bench({}, {.sram_size = 1024});
    const auto kept = [&](std::uint32_t offset, std::uint64_t value) {
        bench.write_wide(offset, value);
        return bench.read_wide(offset);
    };
    LoneSinkBench::write(bench.sink, 0, is_active);
    CHECK(bench.read_wide(ram_limit) == 1020);
    CHECK(kept(ram_start, ~0ULL) == 0);
    CHECK(kept(ram_limit, 0) == 12);
    CHECK(kept(ram_limit, ~0ULL) == 1020);
    CHECK(kept(ram_rp, 1020) == 1020);
    LoneSinkBench::write(bench.sink, 0, is_active | in_memory);
    CHECK(kept(ram_start, ~0ULL) == 0xFFFF'FFFF'FFFF'FFF0);
    CHECK(kept(ram_limit, ~0ULL) == 0xFFFF'FFFF'FFFF'FFFC);
    CHECK(kept(ram_rp, 1020) == 0);
    CHECK(bench.misuses().empty());
}

TEST_CASE("a RAM sink flushes its source when disabled, and pads N-Trace with ones") {
    const std::uint64_t base = GENERATE(each_base());
    LoneSinkBench bench(GENERATE(each_pace()), {.memory_width = GENERATE(32U, 128U)});
    bench.start(base, 1024);
    bench.source.queue_many(45, 11);
    REQUIRE(bench.stop());
    CHECK(bench.read_wide(ram_wp) == base + 496);
    CHECK(bench.contents(496) == padded(bench.source.queued, 0xFF));
    // Reading trRamData delivers; memory just holds.
    const ByteAccount account = bench.ledger.audit();
    CHECK((base == 0 ? account.delivered : account.in_flight_at.at("memory")) == 495);
    CHECK(bench.misuses().empty());
}

TEST_CASE("a RAM sink infers the idle byte afresh for each capture, unless it is told") {
    using Padding = RvRamSinkParams::Padding;
    const Padding padding = GENERATE(Padding::Inferred, Padding::NTrace, Padding::ETrace);
    LoneSinkBench bench({}, {.padding = padding});
    const auto last_byte = [&](const Bytes& bytes) {
        bench.start(0, 1024);
        bench.source.queue(bytes);
        bench.source.queue(message(1, 5));
        REQUIRE(bench.stop());
        return bench.contents(16).back();
    };
    const std::uint8_t for_e_trace = padding == Padding::NTrace ? 0xFF : 0x00;
    // A support packet, whose last byte could end an N-Trace message; and nulls, whose first could start one.
    CHECK(last_byte({0x01, 0x1F}) == for_e_trace);
    CHECK(last_byte({0x00, 0x00, 0x80}) == for_e_trace);
    CHECK(last_byte(message(2, 9)) == (padding == Padding::ETrace ? 0x00 : 0xFF));
}

TEST_CASE("a RAM sink that wraps keeps the newest bytes, and says so until trRamWP is written") {
    const std::uint64_t base = GENERATE(each_base());
    LoneSinkBench bench(GENERATE(each_pace()));
    bench.start(base, 336);
    bench.source.queue_many(100, 8);
    REQUIRE(bench.stop());
    CHECK(bench.read_wide(ram_wp) == base + 800 % 336 + 1);
    CHECK(bench.contents(336, 800 % 336) == slice(bench.source.queued, 800 - 336, 800));
    CHECK(bench.lost(Loss::Wrap) == 800 - 336);
    CHECK(counter(bench.sink, "wraps") == 2);

    LoneSinkBench::write(bench.sink, 0, is_enabled | bench.mode);
    bench.source.queue(message(1, 16));
    REQUIRE(bench.stop());
    CHECK(bench.read_wide(ram_wp) == base + 816 % 336 + 1);
    bench.write_wide(ram_wp, base);
    CHECK(bench.read_wide(ram_wp) == base);
}

TEST_CASE("StopOnWrap keeps the oldest bytes, and then discards or stalls") {
    const std::uint64_t base = GENERATE(each_base());
    const bool stalls = GENERATE(false, true);
    LoneSinkBench bench(GENERATE(each_pace()), {.stall_on_wrap = stalls});
    bench.start(base, 336, stop_on_wrap);
    bench.source.queue_many(100, 10);
    bench.run_to(Cycle{500});
    CHECK(LoneSinkBench::read(bench.sink, 0) == (is_active | is_empty | bench.mode));
    CHECK(bench.read_wide(ram_wp) == base + 1);
    CHECK(bench.contents(336) == slice(bench.source.queued, 0, 336));
    CHECK(bench.source.out.waiting() == stalls);
    CHECK((holdup_of(bench.parts, bench.source).find("stopped on a wrap") != std::string::npos) == stalls);
    REQUIRE(bench.stop());
    bench.run_to(Cycle{1000});
    CHECK(bench.lost(Loss::SinkStopped) == 1000 - 336);
}

TEST_CASE("a RAM sink's bursts are aligned, and slow memory sets its pace") {
    LoneSinkBench bench(GENERATE(each_pace()), {.outstanding_writes = 1}, nanoseconds(100));
    bench.start(memory_base + 0xFD0, 4096);
    bench.source.queue_many(300, 8);
    bench.run_to(Cycle{500});
    const auto& bursts = bench.sink.axi.recent();
    REQUIRE(bursts.size() >= 3);
    CHECK(bursts[0].bytes == 48);
    CHECK(bursts[1].address == Address{memory_base + 0x1000});
    CHECK(bursts[1].bytes == 128);
    // 16 beats, the latency, and an edge for the response to show.
    CHECK(bursts[2].issued - bursts[1].issued == nanoseconds(16 + 100 + 1));
    CHECK(bench.source.out.waiting());
    CHECK(holdup_of(bench.parts, bench.source).starts_with("memory"));
    CHECK(roots_of_hang(bench.parts).empty());
    REQUIRE(bench.stop());
    CHECK(bench.contents(2400) == bench.source.queued);
}

TEST_CASE("a bus error stops a RAM sink, with trRamWP at the write that failed") {
    LoneSinkBench bench(GENERATE(each_pace()));
    bench.start(memory_base + memory_size - 256, 4096);
    bench.source.queue_many(200, 8);
    bench.run_to(Cycle{500});
    CHECK(LoneSinkBench::read(bench.sink, 0) == (is_active | is_empty | in_memory));
    CHECK(bench.read_wide(ram_wp) == memory_base + memory_size);
    CHECK(bench.contents(256) == slice(bench.source.queued, 0, 256));
    CHECK(bench.lost(Loss::BusError) >= 128);
    CHECK(bench.lost(Loss::BusError) + bench.lost(Loss::SinkStopped) == 1600 - 256);
}

TEST_CASE("a source that never answers a flush keeps a RAM sink's Empty low") {
    LoneSinkBench bench(GENERATE(each_pace()));
    bench.start(0, 1024);
    bench.source.answers_flush = false;
    bench.source.queue(message(1, 21));
    CHECK_FALSE(bench.stop(100));
    LoneSinkBench::read(bench.sink, ram_data);
    CHECK(LoneSinkBench::read(bench.sink, ram_rp) == 0);
    LoneSinkBench::write(bench.sink, 0, 0);
    CHECK(LoneSinkBench::read(bench.sink, 0) == is_empty);
    CHECK(bench.lost(Loss::DisabledEarly) == 5);
    CHECK(bench.misuses() == Texts{"disabled_without_flush trRamControl"});
}

TEST_CASE("a RAM sink names misaligned, stray and untimely settings") {
    LoneSinkBench bench({});
    SECTION("a limit one past the end") {
        bench.start(memory_base, 1024 + 4);
        CHECK(bench.misuses() == Texts{"unaligned_pointer trRamLimitLow"});
    }
    SECTION("a write pointer that was left outside") {
        bench.start(memory_base + 2048, 1024);
        REQUIRE(bench.stop());
        bench.write_wide(ram_start, memory_base);
        bench.write_wide(ram_limit, memory_base + 1020);
        LoneSinkBench::write(bench.sink, 0, is_enabled | in_memory);
        bench.source.queue(message(1, 16));
        REQUIRE(bench.stop());
        CHECK(bench.misuses() == Texts{"dma_outside_buffer trRamWPLow"});
    }
    SECTION("a write pointer that is moved during capture") {
        bench.start(0, 1024);
        LoneSinkBench::write(bench.sink, ram_wp, 512);
        CHECK(bench.read_wide(ram_wp) == 0);
        CHECK(bench.misuses() == Texts{"programmed_while_running trRamWPLow"});
    }
}

}  // namespace
}  // namespace tracefab::test
