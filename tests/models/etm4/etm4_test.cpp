#include "tracefab/etm4/etm4.hpp"

#include "models/cpu/event_list.hpp"
#include "models/etm4/etm4_bench.hpp"

namespace tracefab::test {
namespace {

using Core = Etm4Params::Core;
constexpr Address user_code{0x40'0000};

std::size_t occurrences(const std::vector<std::uint8_t>& bytes, const std::vector<std::uint8_t>& wanted) {
    std::size_t count = 0;
    for (auto at = bytes.begin(); (at = std::search(at, bytes.end(), wanted.begin(), wanted.end())) != bytes.end();) {
        ++count;
        ++at;
    }
    return count;
}

Mapping code_of(std::uint32_t opcode, std::size_t count) {
    auto file = std::make_shared<std::vector<std::uint8_t>>(count * sizeof opcode);
    for (std::size_t index = 0; index < file->size(); ++index) {
        (*file)[index] = static_cast<std::uint8_t>(opcode >> (index % sizeof opcode * 8));
    }
    return {.start = user_code, .size = file->size(), .path = "code", .file = file};
}

/// Sets TRCCONFIGR and TRCSYNCPR from the six low bits of a number.
void choose_options(Etm4Bench& bench, std::uint32_t choice) {
    std::uint32_t config = 0;
    for (const Field option : {etm4::return_stack, etm4::branch_broadcast, etm4::cycle_counting, etm4::timestamping,
                               etm4::trace_context_id}) {
        config |= option.when(choice % 2 != 0);
        choice /= 2;
    }
    bench.write(etm4::configr, config);
    bench.write(etm4::syncpr, choice % 2 * 8);
    bench.write(etm4::tsctlr, etm4::event_always);
}

TEST_CASE("OpenCSD gives back a random program under every combination of options and levels") {
    const std::uint32_t seed = GENERATE(range(0, 3 * 64));
    CAPTURE(seed);
    Etm4Bench bench({static_cast<Pace>(seed % 3), seed}, {.fifo_size = mebibyte, .timestamp_spacing = Cycle{50}},
                    1000 + seed % 5 * 400);
    choose_options(bench, seed);
    bench.write(etm4::victlr, Etm4Bench::view_everything | etm4::exclude_el0.when(seed / 64 == 1) |
                                  etm4::exclude_el1.when(seed / 64 == 2));
    const Decoded decoded = bench.trace(seed, 2000);
    REQUIRE(bench.executed.size() > 500);
    check_same(decoded.steps, bench.executed);
    CHECK(bench.etm.traced_instructions() == without_exceptions(bench.executed).size());
}

TEST_CASE("cycle counts add up to the cycles that passed") {
    Etm4Bench bench(GENERATE(each_pace()), {.fifo_size = mebibyte}, 700);
    const std::uint32_t threshold = GENERATE(4, 20, 256);
    bench.write(etm4::configr, etm4::cycle_counting.mask());
    bench.write(etm4::ccctlr, threshold);
    bench.write(etm4::syncpr, 8);
    Cycle counted;
    Cycle least = Cycle::never();
    for (const std::optional<Cycle>& count : bench.trace(threshold, 2000).counts) {
        counted += count.value();
        least = std::min(least, *count);
    }
    const Cycle elapsed = bench.trapped_at.back() - bench.first_retired_at;
    CHECK(least >= Cycle{threshold});
    CHECK(counted <= elapsed);
    CHECK(counted + Cycle{threshold} > elapsed);
}

TEST_CASE("each exception has its true time, and Linux's counter asks for timestamps between them") {
    Etm4Bench bench(GENERATE(each_pace()), {.fifo_size = mebibyte, .timestamp_spacing = Cycle{10}});
    const bool requested = GENERATE(true, false);
    bench.write(etm4::configr, etm4::timestamping.mask());
    bench.write(etm4::cntrldvr[0], 1);
    bench.write(etm4::cntctlr[0], 0x10001);
    bench.write(etm4::rsctlr[2], 0x20001);
    bench.write(etm4::tsctlr, requested ? 2 : 0);
    const std::vector<std::uint64_t> times = bench.trace(1, 1000).timestamps;
    REQUIRE(std::is_sorted(times.begin(), times.end()));
    for (const Cycle trap : bench.trapped_at) {
        REQUIRE(std::binary_search(times.begin(), times.end(), Etm4Bench::first_timestamp + trap.count()));
    }
    // Unasked, there is one at the start, and one for each exception and each return from it.
    CHECK((times.size() > 2 * bench.trapped_at.size() + 1) == requested);
}

TEST_CASE("after overflows, what decodes is what the ledger says, and the rest is counted as dropped") {
    const std::uint32_t seed = GENERATE(range(0, 64));
    CAPTURE(seed);
    std::optional<std::vector<std::uint8_t>> first_trace;
    for (const Pace pace : {Pace::Lockstep, Pace::RunAhead}) {
        Etm4Bench bench({pace, seed}, {.width = 8, .fifo_size = 16U << seed % 3 * 2}, 2000);
        bench.sink.ready = ready_at_random(seed, 25);
        choose_options(bench, seed);
        const std::vector<Step> decoded = without_exceptions(bench.trace(seed, 1500).steps);
        const std::vector<Step> executed = without_exceptions(bench.executed);
        std::vector<Step> expected;
        for (const TracedSpan& stretch : bench.ledger.decodability(bench.etm.encoder()).spans) {
            const auto part = std::span(executed).subspan(stretch.first, stretch.count);
            expected.insert(expected.end(), part.begin(), part.end());
        }
        check_same(decoded, expected);
        CHECK(bench.etm.overflows() > 0);
        CHECK(bench.etm.traced_instructions() == decoded.size());
        CHECK(bench.etm.traced_instructions() + bench.etm.dropped_instructions() == bench.cpu.retired());
        CHECK(first_trace.value_or(bench.sink.bytes_of(some_id)) == bench.sink.bytes_of(some_id));
        first_trace = bench.sink.bytes_of(some_id);
    }
}

TEST_CASE("an overflow is followed by the packets that a Juno sends") {
    Etm4Bench bench(GENERATE(each_pace()), {.width = 8});
    bench.sink.ready = ready_at_random(1, 10);
    bench.trace(1, 6000);
    // Overflow, A-sync, Trace Info, Trace On, address with context. The last overflow may outlast the program.
    const std::size_t restarts =
        occurrences(bench.sink.bytes_of(some_id), {0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 1, 1, 0, 4, 0x85});
    CHECK(restarts > 3);
    CHECK(bench.etm.overflows() - restarts <= 1);
}

TEST_CASE("stalling avoids overflow on a Cortex-A53, and does nothing on a Cortex-A57") {
    const Core core = GENERATE(Core::CortexA53, Core::CortexA57);
    std::vector<std::uint64_t> stalls;
    for (const Pace pace : {Pace::Lockstep, Pace::Sleep, Pace::RunAhead}) {
        Etm4Bench bench({pace, raw(pace)}, {.core = core, .width = 8});
        bench.sink.ready = ready_at_random(1, 25);
        bench.write(etm4::stallctlr, mask_of(etm4::instruction_stall, etm4::stall_level));
        const Decoded decoded = bench.trace(2, 2000);
        stalls.push_back(counter(bench.cpu, "stall_cycles"));
        CHECK(etm4::id3_stall_control.is_set(bench.read(etm4::idr[3])) == (core == Core::CortexA53));
        CHECK((bench.etm.overflows() == 0) == (core == Core::CortexA53));
        CHECK((stalls.back() != 0) == (core == Core::CortexA53));
        if (core == Core::CortexA53) {
            check_same(without_exceptions(decoded.steps), without_exceptions(bench.executed));
        }
    }
    CHECK(stalls == std::vector(3, stalls[0]));
}

TEST_CASE("a flush sends the atoms and the part of a beat that an ETM holds, and a sync request is obeyed") {
    Etm4Bench bench(GENERATE(each_pace()));
    const Mapping branch_to_itself = code_of(0x14000000, 1);
    EventList loop(std::vector<CpuEvent>(100, Block{user_code, user_code, 0, 1, BranchKind::Jump, true}));
    bench.write(etm4::prgctlr, 1);
    sc_core::sc_spawn([&] { bench.cpu.run(loop, {}); });
    bench.run_to(Cycle{20});
    CHECK(bench.decode({&branch_to_itself, 1}).steps.empty());
    bench.sink.flush();
    bench.run_to(Cycle{30});
    // 15 bytes of sync, 9 of the opening address, 11 of Trace On and address, and one for 20 atoms.
    CHECK(bench.sink.flushed_at == std::vector{Cycle{22}});
    CHECK(bench.sink.bytes_of(some_id).size() == 36);
    CHECK(bench.decode({&branch_to_itself, 1}).steps.size() == 20);

    bench.sink.in.request_sync();
    bench.run_to(Cycle{200});
    bench.write(etm4::prgctlr, 0);
    bench.run_to(Cycle{300});
    CHECK(occurrences(bench.sink.bytes_of(some_id), {etm4::alignment_sync.begin(), etm4::alignment_sync.end()}) == 2);
    check_same(bench.decode({&branch_to_itself, 1}).steps, bench.executed);
}

TEST_CASE("an ETM is stable once disabled and idle once empty, and the OS lock disables it") {
    Etm4Bench bench(GENERATE(each_pace()));
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{50}; };
    CHECK(bench.read(etm4::statr) == 3);
    bench.write(etm4::oslar, 1);
    bench.write(etm4::prgctlr, 1);
    CHECK(bench.read(etm4::oslsr) == 0xA);
    CHECK(bench.read(etm4::statr) == 3);
    bench.write(etm4::oslar, 0);
    CHECK(bench.read(etm4::oslsr) == 0x8);
    CHECK(bench.read(etm4::statr) == 0);
    bench.run_to(Cycle{10});
    bench.write(etm4::prgctlr, 0);
    // Two beats of the sync wait in the sink's slice, and two more follow when it moves.
    bench.run_to(Cycle{51});
    CHECK(bench.read(etm4::statr) == etm4::status_stable.mask());
    bench.run_to(Cycle{52});
    CHECK(bench.read(etm4::statr) == 3);
}

TEST_CASE("an ETM's counters count down while it is enabled, and reload only if told to") {
    Etm4Bench bench(GENERATE(each_pace()));
    for (const unsigned number : {0, 1}) {
        bench.write(etm4::cntvr[number], 5);
        bench.write(etm4::cntrldvr[number], 9);
        bench.write(etm4::cntctlr[number], etm4::event_always | etm4::counter_reloads_itself.when(number == 0));
    }
    bench.run_to(Cycle{100});
    bench.write(etm4::prgctlr, 1);
    bench.run_to(Cycle{103});
    CHECK(bench.read(etm4::cntvr[0]) == 2);
    bench.run_to(Cycle{128});
    bench.write(etm4::prgctlr, 0);
    bench.run_to(Cycle{200});
    CHECK(bench.read(etm4::cntvr[0]) == 7);
    CHECK(bench.read(etm4::cntvr[1]) == 0);
}

TEST_CASE("an ETM identifies itself as a Juno's do") {
    const auto [core, part, idr1] =
        GENERATE(table<Core, std::uint32_t, std::uint32_t>({{Core::CortexA53, 0x5D, 0x4100F403},
                                                            {Core::CortexA57, 0x5E, 0x4100F402},
                                                            {Core::CortexA72, 0x5A, 0x4100F400}}));
    Etm4Bench bench({}, {.core = core});
    const std::vector<std::uint32_t> expected{part, 0x28000EA1, idr1, 0x488, 0x47704A13, 0xCC};
    CHECK(expected == std::vector{bench.read(management::pidr[0]), bench.read(etm4::idr[0]), bench.read(etm4::idr[1]),
                                  bench.read(etm4::idr[2]), bench.read(management::devarch),
                                  bench.read(management::authstatus)});
}

TEST_CASE("the ETM of an Armv8.2 core is an ETMv4.2, whose VMID has 32 bits") {
    // The parts are those in Linux's table and in each core's MIDR; the rest is from the Cortex-A76's manual.
    const auto [core, part] = GENERATE(
        table<Core, std::uint32_t>({{Core::CortexA55, 0x05}, {Core::CortexA76, 0x0B}, {Core::NeoverseN1, 0x0C}}));
    Etm4Bench bench({}, {.core = core});
    const std::vector<std::uint32_t> expected{part, 0xBD, 0x28000EA1, 0x4100F423, 0x20001088, 0x47724A13};
    CHECK(expected == std::vector{bench.read(management::pidr[0]), bench.read(management::pidr[1]),
                                  bench.read(etm4::idr[0]), bench.read(etm4::idr[1]), bench.read(etm4::idr[2]),
                                  bench.read(management::devarch)});
}

TEST_CASE("a million instructions without a branch take a few ticks and a few bytes") {
    constexpr std::uint32_t million = 1'000'000;
    Etm4Bench bench({Pace::RunAhead}, {});
    const Mapping nops = code_of(0xD503201F, million + 1);
    EventList line({straight_block(user_code, million)});
    bench.write(etm4::configr, etm4::cycle_counting.mask());
    bench.write(etm4::prgctlr, 1);
    bench.run_thread([&] { bench.cpu.run(line, {}); });
    bench.write(etm4::prgctlr, 0);
    bench.run_for(Cycle{100});
    check_same(bench.decode({&nops, 1}).steps, bench.executed);
    CHECK(bench.trapped_at == std::vector{Cycle{million}});
    CHECK(bench.scheduler.ticks() < 100);
    CHECK(counter(bench.etm, "bytes") < 64);
}

}  // namespace
}  // namespace tracefab::test
