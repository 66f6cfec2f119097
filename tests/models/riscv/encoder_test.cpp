#include "models/riscv/encoder_bench.hpp"

namespace tracefab::test {
namespace {

using namespace riscv;

constexpr std::uint32_t ntrace_branches = trace_format.of(raw(Format::NTrace)) | inst_mode.of(mode_branches);
/// In BTM each pass has a DirectBranch of two bytes.
constexpr Block tight_loop{Address{0x100}, Address{0x100}, 0, 1, BranchKind::Conditional, true};

/// All that can be seen of a run.
std::vector<std::uint64_t> outcome_of(EncoderBench& bench) {
    std::vector<std::uint64_t> seen;
    for (const auto& [cycle, beat] : bench.sink.arrivals) {
        seen.insert(seen.end(), {cycle.count(), beat.names.size, beat.continues ? 1U : 0U});
        seen.insert(seen.end(), beat.bytes().begin(), beat.bytes().end());
    }
    for (const Cycle cycle : bench.sink.flushed_at) {
        seen.push_back(cycle.count());
    }
    for (const SyncPoint& point : bench.sync_points) {
        seen.insert(seen.end(), {point.offset, point.traced, point.retired, point.position, point.overlap});
    }
    for (const Component* component : std::initializer_list<const Component*>{&bench.cpu, &bench.encoder}) {
        for (const Counter& each : component->counters()) {
            seen.push_back(each.value);
        }
    }
    return seen;
}

TEST_CASE("plans change nothing: every pace gives the same bytes on the same cycles") {
    const std::uint32_t seed = GENERATE(range(0, 48));
    CAPTURE(seed);
    std::vector<std::vector<std::uint64_t>> outcomes;
    for (const Pace pace : {Pace::Lockstep, Pace::Sleep, Pace::RunAhead}) {
        RandomCode code(seed);
        EncoderBench bench({pace, seed}, {.width = 8U << seed / 2 % 5, .fifo_size = 96U << seed % 3},
                           500 + seed % 7 * 500);
        bench.sink.ready = ready_at_random(seed, seed % 11 < 4 ? 100 : seed % 11 * 7);
        const std::uint32_t control = bench.choose_options(code, static_cast<Format>(seed % 2), true);
        bench.trace(code, control | stall_enable.when(seed / 10 % 3 == 0), 1000, {true, seed / 16 == 0});
        outcomes.push_back(outcome_of(bench));
    }
    CHECK(outcomes[0].size() > 200);
    CHECK((outcomes[1] == outcomes[0]));
    CHECK((outcomes[2] == outcomes[0]));
}

TEST_CASE("a long run with timestamps and periodic syncs takes few ticks") {
    EncoderBench bench({Pace::RunAhead});
    bench.write(tr_te_control, active.mask());
    bench.write(tr_ts_control, mask_of(ts_active, ts_enable));
    bench.write(tr_te_control, 0x01620A67);
    EventList loop(std::vector<CpuEvent>(100'000, tight_loop));
    bench.run_thread([&] { bench.cpu.run(loop, {}); });
    CHECK(counter(bench.encoder, "syncs") == divide_up(100'000, 1024));
    CHECK(bench.scheduler.ticks() < 30'000);
}

TEST_CASE("a beat holds one message or a part of one, and leaves on the edge after it is made") {
    EncoderBench bench(GENERATE(each_pace()), {.width = 16});
    bench.write(tr_te_control, EncoderBench::running | ntrace_branches);
    EventList loop(
        std::vector<CpuEvent>(3, Block{Address{0x100}, Address{0x100}, 0, 10, BranchKind::Conditional, true}));
    bench.run_thread([&] { bench.cpu.run_through(loop, {}); });
    bench.run_to(Cycle{40});
    bench.write(tr_te_control, active.mask());
    bench.run_to(Cycle{50});
    CHECK(bench.bytes() == from_hex("24 15 00 0B  0C 53  0C 53  84 10 53"));
    // The blocks retire on edges 10, 20 and 30, and the sink takes a beat one edge after it is sent.
    CHECK(bench.sink.cycles() == std::vector{Cycle{12}, Cycle{13}, Cycle{22}, Cycle{32}, Cycle{42}, Cycle{43}});
    std::vector<bool> continues;
    for (const RecordingSink::Arrival& arrival : bench.sink.arrivals) {
        continues.push_back(arrival.beat.continues);
    }
    CHECK(continues == std::vector{true, false, false, false, true, false});
}

TEST_CASE("a full FIFO drops messages, and the loss message follows even if tracing has stopped") {
    EncoderBench bench(GENERATE(each_pace()), {.fifo_size = 100});
    bench.sink.ready = [](Cycle cycle) { return cycle > Cycle{500}; };
    bench.write(tr_te_control, EncoderBench::running | ntrace_branches);
    EventList loop(std::vector<CpuEvent>(200, tight_loop));
    bench.run_thread([&] { bench.cpu.run_through(loop, {}); });
    bench.write(tr_te_control, active.mask());
    CHECK(bench.read(tr_te_control) == mask_of(active, stall_or_overflow));
    bench.run_to(Cycle{600});
    // The sink's slice holds the sync and one branch, and the FIFO 50 more.
    Bytes expected = from_hex("24 15 00 0B");
    for (int branch = 0; branch < 51; ++branch) {
        expected.insert(expected.end(), {0x0C, 0x0B});
    }
    expected.insert(expected.end(), {0x20, 0x00, 0x07});
    CHECK(bench.bytes() == expected);
    CHECK(bench.encoder.overflows() == 1);
    CHECK(bench.encoder.traced_instructions() == 51);
    CHECK(bench.encoder.dropped_instructions() == 149);
    bench.write(tr_te_control, mask_of(active, stall_or_overflow));
    CHECK(bench.read(tr_te_control) == mask_of(active, empty));
}

TEST_CASE("a full FIFO stalls the hart if it may, and then nothing is lost") {
    EncoderBench bench(GENERATE(each_pace()), {.fifo_size = 100});
    bench.sink.ready = [](Cycle cycle) { return cycle > Cycle{500}; };
    bench.write(tr_te_control, EncoderBench::running | ntrace_branches | stall_enable.mask());
    EventList loop(std::vector<CpuEvent>(200, tight_loop));
    sc_core::sc_spawn([&] { bench.cpu.run_through(loop, {}); });
    bench.run_to(Cycle{500});
    CHECK(bench.cpu.retired() == 52);
    CHECK(stall_or_overflow.is_set(bench.read(tr_te_control)));
    bench.run_to(Cycle{1000});
    bench.write(tr_te_control, active.mask());
    CHECK(bench.encoder.traced_instructions() == 200);
    CHECK(bench.encoder.overflows() == 0);
    CHECK(counter(bench.encoder, "peak_bytes") == 100);
    bench.write(tr_te_control, mask_of(active, enable));
    CHECK_FALSE(stall_or_overflow.is_set(bench.read(tr_te_control)));
}

TEST_CASE("a flush describes all that has retired, and a sync request is obeyed") {
    EncoderBench bench(GENERATE(each_pace()));
    bench.write(tr_te_control, EncoderBench::running | EncoderBench::ntrace_history);
    EventList loop(std::vector<CpuEvent>(20, tight_loop));
    sc_core::sc_spawn([&] { bench.cpu.run_through(loop, {}); });
    bench.run_to(Cycle{5});
    bench.sink.flush();
    bench.run_to(Cycle{9});
    CHECK(bench.sink.flushed_at == std::vector{Cycle{7}});
    bench.sink.in.request_sync();
    bench.run_to(Cycle{30});
    // The end after five branches, a new start, and a sync after four more.
    CHECK(bench.bytes() == from_hex("24 15 00 0B  84 50 29 FF  24 15 00 0B  74 08 21 00 09 7F"));
    CHECK(bench.encoder.traced_instructions() == 9);
}

TEST_CASE("the filter keeps out a privilege, and its instructions have no position") {
    EncoderBench bench(GENERATE(each_pace()));
    bench.write(tr_te_control, active.mask());
    bench.trace_only(match_user);
    bench.write(tr_te_control, EncoderBench::running | ntrace_branches);
    EventList user({straight_block(Address{0x100}, 2), Trap{TrapKind::SystemCall, Address{0x108}},
                    straight_block(Address{0x10C}, 1)});
    EventList kernel({straight_block(RandomCode::handler, 7)});
    bench.run_thread([&] {
        bench.cpu.run(user, {});
        bench.cpu.run_through(kernel, {Privilege::Kernel});
        bench.cpu.run(user, {});
    });
    bench.run_for(Cycle{10});
    CHECK(bench.bytes() == from_hex("24 15 00 0B  84 10 13  24 15 18 0B  84 10 0B"));
    CHECK(bench.encoder.position() == 3);
    REQUIRE(bench.sync_points.size() == 2);
    CHECK(bench.sync_points[1].retired == 9);
    CHECK(bench.sync_points[1].position == 2);
}

TEST_CASE("a hart skips what its encoder cannot see, and the trace begins with the first block after it can") {
    const bool is_filtered = GENERATE(false, true);
    EncoderBench bench({Pace::RunAhead});
    bench.write(tr_te_control, active.mask());
    bench.trace_only(is_filtered ? match_supervisor : match_user);
    bench.write(tr_te_control, is_filtered ? EncoderBench::running | ntrace_branches : active.mask());
    EventList loop(std::vector<CpuEvent>(1000, tight_loop));
    sc_core::sc_spawn([&] { bench.cpu.run_through(loop, {}); });
    bench.run_to(Cycle{990});
    CHECK(bench.scheduler.ticks() < 10);
    bench.write(tr_te_control, active.mask());
    bench.trace_only(match_user);
    bench.write(tr_te_control, EncoderBench::running | ntrace_branches);
    bench.run_to(Cycle{1100});
    REQUIRE(bench.sync_points.size() == 1);
    CHECK(bench.sync_points[0].retired == 990);
    CHECK(bench.sync_points[0].position == (is_filtered ? 0 : 990));
}

TEST_CASE("the encoder's registers keep only legal values, and none while it is inactive") {
    EncoderBench bench({}, {.format = Format::ETrace, .src_bits = 4});
    bench.write(tr_te_inst_filters, ~0U);
    CHECK(bench.read(tr_te_inst_filters) == 0);
    CHECK(bench.read(tr_te_control) == 0x8);
    CHECK(bench.read(tr_te_impl) == 0x00020101);

    bench.write(tr_te_control, ~enable.mask());
    for (const Register& setting : {tr_te_inst_features, tr_te_inst_filters, tr_ts_control, tr_te_filter0_control}) {
        bench.write(setting, ~0U);
    }
    CHECK(bench.read(tr_te_control) == 0x00F3AA6D);
    CHECK(bench.read(tr_te_inst_features) == 0x400F00C9);
    CHECK(bench.read(tr_te_inst_filters) == 1);
    CHECK(bench.read(tr_te_filter0_control) == 3);
    CHECK(bench.read(tr_ts_control) == 0x3F008011);

    bench.write(tr_te_control, 0x01000011);
    CHECK(bench.read(tr_te_control) == 0x01000039);
    CHECK(bench.read(tr_te_impl) == 0x00010101);
    CHECK(bench.settings() == TraceSettings{.history = false,
                                            .timestamps = true,
                                            .implicit_return = true,
                                            .repeats = true,
                                            .extend_address = true,
                                            .src_bits = 4,
                                            .src_id = 15,
                                            .return_stack_bits = 3});
    write_register(*bench.time.registers(), tsgen::cntcvu, 7);
    bench.run_to(microseconds(1) + Time{1});
    CHECK(bench.read(tr_ts_counter_low) == 333);
    CHECK(bench.read(tr_ts_counter_high) == 7);

    bench.write(tr_te_control, ~active.mask());
    CHECK(bench.read(tr_te_control) == 0x8);
    CHECK(bench.read(tr_te_inst_features) == 0xC0);
    CHECK(bench.misuse.entries().empty());
}

TEST_CASE("reprogramming an enabled encoder is a misuse, but Linux's order of writes is not") {
    EncoderBench bench({});
    const std::uint32_t control = active.mask() | EncoderBench::ntrace_history;
    bench.write(tr_te_control, control);
    bench.write(tr_te_control, control | enable.mask());
    bench.write(tr_ts_control, mask_of(ts_active, ts_enable));
    bench.write(tr_te_control, control | EncoderBench::running);
    bench.write(tr_ts_control, 0);
    CHECK(bench.misuse.entries().empty());

    bench.write(tr_te_inst_features, 0);
    bench.write(tr_te_control, control | EncoderBench::running | send_context.mask());
    REQUIRE(bench.misuse.entries().size() == 2);
    for (const Misuse& misuse : bench.misuse.entries()) {
        CHECK(misuse.kind == MisuseKind::ProgrammedWhileRunning);
    }
}

}  // namespace
}  // namespace tracefab::test
