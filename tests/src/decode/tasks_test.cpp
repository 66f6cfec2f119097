// Kernel code, address spaces that change, and sinks with trace IDs of their own.
#include "files/perf/reader.hpp"
#include "src/decode/recorder.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

constexpr TaskId parent_task{100};
constexpr TaskId child_task{101};
constexpr std::uint64_t ticks_per_millisecond = 50'000;

ToyTracer run_at(std::uint64_t millisecond, TaskId task, std::uint64_t program, Address start = toy_start) {
    return toy_run(3, {.start = start,
                       .leading_nops = program,
                       .context_id = task,
                       .first_timestamp = millisecond * ticks_per_millisecond,
                       .seed = static_cast<unsigned>(millisecond)});
}

void check_decodes_to(const ScratchDir& out, const AddressesByTask& truth) {
    const Recorder found = decoded(out.path());
    CHECK_THAT(difference(found.by_task, truth), Catch::Equals(""));
    CHECK(found.errors.empty());
    CHECK(found.unreadable_addresses.empty());
}

TEST_CASE("kernel code decodes in a task and in none, and perf finds its image unaided") {
    constexpr Address text{0xFFFF800008000000};
    const ScratchDir out;
    Bytes packets;
    etm4::PacketWriter writer(packets);
    writer.synchronise(std::nullopt);
    for (const TaskId task : {parent_task, TaskId{0}}) {
        writer.trace_on();
        writer.address_with_context(text, {.exception_level = 1, .context_id = task});
        writer.timestamp(ticks_per_millisecond + packets.size(), std::nullopt);
        writer.atom(true);
        writer.atom(true);
        writer.flush_atoms();
    }
    const ToyTracer user = run_at(2, parent_task, 0);
    ToyPerfSession session(out.path(), perf::Layout::PerCpu, timed_event);
    session.write(perf::KernelMmap{text, 0x1000});
    session.start(parent_task, user.mapping());
    session.deliver(session.origin(parent_task, parent_task, 0), {framed({{0, joined(packets, user.packets)}})});
    session.finish();
    write_file(out / "kernel.s",
               ".globl _text, idle\n.type idle, %function\n_text:\nidle: nop\nb idle\n.size idle, 8\n");
    REQUIRE(shell("cd " + quoted_word(out.path()) + " && aarch64-linux-gnu-as kernel.s -o kernel.o && " +
                  "aarch64-linux-gnu-ld kernel.o -e _text -Ttext=0xFFFF800008000000 -o symfs/vmlinux")
                .status == 0);

    const Addresses loop{raw(text), raw(text) + 4, raw(text), raw(text) + 4};
    check_decodes_to(out, {{100, joined(loop, user.addresses)}, {-1, loop}});
    const PerfVerdict verdict = judge_with_perf(out.path());
    CHECK_THAT(difference(verdict.by_tid, {{100, joined(loop, user.addresses)}, {0, loop}}), Catch::Equals(""));
    CHECK_THAT(verdict.messages, Catch::Equals(""));
}

TEST_CASE("timestamps tell the code before an exec or a new mapping from the code after it") {
    const bool by_exec = GENERATE(false, true);
    const ScratchDir out;
    const std::array runs{run_at(1, child_task, 0), run_at(3, child_task, 3), run_at(4, parent_task, 0)};
    ToyPerfSession session(out.path(), perf::Layout::PerCpu, timed_event);
    session.start(parent_task, runs[0].mapping());
    session.write(perf::Fork{session.origin(child_task, child_task, 0), parent_task, parent_task});
    session.wait_until(milliseconds(2));
    by_exec ? session.start(child_task, runs[1].mapping()) : session.map(child_task, runs[1].mapping());
    session.wait_until(milliseconds(5));
    session.deliver(session.origin(parent_task, parent_task, 0),
                    {framed({{0, runs[2].packets}, {1, joined(runs[0].packets, runs[1].packets)}})});
    session.finish();
    check_decodes_to(out, {{100, runs[2].addresses}, {101, joined(runs[0].addresses, runs[1].addresses)}});
}

TEST_CASE("a timestamp alone brings in new code, and code at free addresses needs none") {
    constexpr std::uint32_t nop = 0xD503201F;
    constexpr std::uint32_t ret = 0xD65F03C0;
    constexpr Address library{0x500000};
    const ScratchDir out;
    Bytes packets;
    etm4::PacketWriter writer(packets);
    writer.synchronise(std::nullopt);
    writer.address_with_context(toy_start, {.context_id = parent_task});
    for (const std::uint64_t millisecond : {1, 3}) {
        writer.timestamp(millisecond * ticks_per_millisecond, std::nullopt);
        writer.atom(true);
        writer.address(millisecond == 1 ? toy_start : library);
    }
    writer.atom(true);
    writer.flush_atoms();
    ToyPerfSession session(out.path(), perf::Layout::PerCpu, timed_event);
    session.start(parent_task, mapping_of({ret, ret}, toy_start, "old"));
    session.wait_until(milliseconds(2));
    session.map(parent_task, mapping_of({nop, ret}, toy_start, "new"));
    session.wait_until(milliseconds(4));
    session.map(parent_task, mapping_of({ret}, library, "library"));
    session.deliver(session.origin(parent_task, parent_task, 0), {framed({{0, packets}})});
    session.finish();
    check_decodes_to(out, {{100, {0x400000, 0x400000, 0x400004, 0x500000}}});
}

TEST_CASE("without times, the place of an AUX record tells the code before an exec from the code after it") {
    const std::uint64_t config = GENERATE(as<std::uint64_t>{}, 0, timed_event);
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerThread, config);
    Addresses truth;
    for (const std::uint64_t program : {0, 3, 5}) {
        const ToyTracer run = config == 0 ? toy_run(3, {.leading_nops = program}) : run_at(1, parent_task, program);
        session.start(parent_task, run.mapping());
        session.deliver(session.origin(parent_task, parent_task, 0), {framed({{0, run.packets}})});
        truth = joined(truth, run.addresses);
    }
    session.finish();
    check_decodes_to(out, {{100, truth}});
}

TEST_CASE("each of a line of 10,000 tasks has its parent's code and then its own") {
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerCpu, timed_event);
    const std::array programs{run_at(0, parent_task, 0).mapping(), run_at(0, parent_task, 3).mapping()};
    session.start(TaskId{1}, programs[1]);
    AddressesByTask truth;
    for (std::uint32_t number = 2; number <= 10'000; ++number) {
        const TaskId task{number};
        session.wait_until(milliseconds(4ULL * number));
        session.write(perf::Fork{session.origin(task, task, 0), TaskId{number - 1}, TaskId{number - 1}});
        session.wait_until(milliseconds(4ULL * number + 2));
        session.start(task, programs[number % 2]);
        if (number % 333 == 0) {
            const ToyTracer before = run_at(4ULL * number + 1, task, number % 2 == 0 ? 3 : 0);
            const ToyTracer after = run_at(4ULL * number + 3, task, number % 2 == 0 ? 0 : 3);
            session.deliver(session.origin(task, task, 0), {framed({{0, joined(before.packets, after.packets)}})});
            truth[number] = joined(before.addresses, after.addresses);
        }
    }
    session.finish();
    check_decodes_to(out, truth);
}

TEST_CASE("CPUs of different sinks may have one trace ID") {
    const perf::Layout layout = GENERATE(perf::Layout::PerCpu, perf::Layout::PerThread);
    const bool per_sink = GENERATE(true, false);
    constexpr std::uint32_t per_cluster = 16;
    const ScratchDir out;
    perf::Event event = ToyPerfSession::event(layout, timed_event);
    event.per_thread_with_cpu = layout == perf::Layout::PerThread;
    event.sources.clear();
    for (std::uint32_t cpu = 0; cpu < 512; ++cpu) {
        event.sources.push_back({CpuId{cpu}, toy_source(0, timed_configuration).registers});
    }
    ToyPerfSession session(out.path(), event);
    const ToyTracer run = run_at(1, parent_task, 0);
    session.start(parent_task, run.mapping());
    for (const std::uint32_t cpu : {1, 2, 497, 498}) {
        session.write(perf::HardwareId{CpuId{cpu}, toy_source(cpu % per_cluster).registers.trace_id(),
                                       per_sink ? std::optional(cpu / per_cluster) : std::nullopt});
    }
    session.deliver(session.origin(parent_task, parent_task, 497), {framed({{2, run.packets}})});
    session.deliver(session.origin(parent_task, parent_task, 2), {framed({{2, run.packets}})});
    session.finish();
    if (!per_sink) {
        CHECK_THROWS_WITH(decoded(out.path()), Catch::Contains("CPU 497 has trace ID 0x12"));
        return;
    }
    check_decodes_to(out, {{100, joined(run.addresses, run.addresses)}});
    const Recorder found = decoded(out.path());
    CHECK(found.ranges.front().where.cpu == CpuId{498});
    CHECK(found.ranges.back().where.cpu == CpuId{2});
}

TEST_CASE("perf reads switches and hardware IDs, and decodes as before") {
    const ScratchDir out;
    const ToyTracer run = run_at(1, parent_task, 0);
    // A kernel gives every ID a sink, or none.
    const bool has_sinks = GENERATE(false, true);
    std::vector<perf::HardwareId> ids{{CpuId{0}, TraceId{0x10}}, {CpuId{1}, TraceId{0x12}}};
    if (has_sinks) {
        ids = {{CpuId{0}, TraceId{0x10}, 0xAABBCCDD}, {CpuId{1}, TraceId{0x12}, 0xAABBCCDD}};
    }
    ToyPerfSession session(out.path(), perf::Layout::PerCpu, timed_event);
    session.write(ids[0]);
    session.write(ids[1]);
    session.start(parent_task, run.mapping());
    session.write(perf::Switch{session.origin(parent_task, parent_task, 1)});
    session.deliver(session.origin(parent_task, parent_task, 1), {framed({{1, run.packets}})});
    session.write(perf::Switch{session.origin(parent_task, parent_task, 1), true, true, TaskId{7}, TaskId{8}});
    session.finish();
    CHECK_THAT(difference(judge_with_perf(out.path()).by_tid, {{100, run.addresses}}), Catch::Equals(""));
    CHECK_THAT(shell("perf report -D -i " + quoted_word(out / "perf.data") + " | grep -a PERF_RECORD | tr -s ' '").out,
               Catch::Contains(has_sinks ? "hw_id: 0x10000aabbccdd12\n" : "hw_id: 0x10\n") &&
                   Catch::Contains("SWITCH IN") && Catch::Contains("SWITCH_CPU_WIDE OUT next pid/tid: 7/8"));
    perf::Reader reader(out / "perf.data");
    CHECK(reader.next() == perf::Record(ids[0]));
    CHECK(reader.next() == perf::Record(ids[1]));
}

TEST_CASE("a range knows where its packet lies among its source's bytes of the buffer") {
    struct Offsets : decode::TraceVisitor {
        void next_buffer() override { buffers.emplace_back(); }
        void instructions(const decode::InstructionRange& range) override {
            buffers.back()[raw(range.where.cpu)].push_back(range.offset);
        }
        std::vector<std::map<std::uint32_t, Addresses>> buffers;
    } found;
    Bytes packets;
    Addresses offsets;
    etm4::PacketWriter writer(packets);
    writer.synchronise(std::nullopt);
    for (int round = 0; round < 500; ++round) {
        writer.address_with_context(toy_start, {});
        offsets.push_back(packets.size());
        writer.atom(true);
        writer.flush_atoms();
        offsets.push_back(packets.size());
        writer.exception(etm4::ExceptionType::Irq, toy_start + 0x24, false);
    }
    const Bytes frames = framed({{0, packets}, {2, packets}});
    const ScratchDir out;
    ToyPerfSession session(out.path(), perf::Layout::PerThread, 0);
    session.start(parent_task, toy_run(0).mapping());
    session.deliver(session.origin(parent_task, parent_task, 0),
                    {frames, {}, joined(Bytes(barrier_frame.begin(), barrier_frame.end()), frames)});
    session.finish();
    write_snapshot(out.path(), {frames}, {"etr", {toy_source(0), toy_source(2)}, {toy_run(0).mapping()}, parent_task});
    decode::decode_folder(out.path(), found);
    decode::decode_folder(out / "snapshot", found);
    CHECK(found.buffers == decltype(found.buffers)(3, {{0, offsets}, {2, offsets}}));
}

}  // namespace
}  // namespace tracefab::test
