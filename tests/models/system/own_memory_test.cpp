// A CPU, its ETM and an ETR, on our memory or on a user's.
#include <optional>
#include <random>

#include "models/cpu/event_list.hpp"
#include "models/links/link_bench.hpp"
#include "models/system/tlm_memories.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/system/axi_to_tlm.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tmc/etr.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t traced_buffer = 256 * kibibyte;
constexpr std::uint32_t traced_blocks = 20'000;
constexpr std::uint32_t traced_block_length = 5;

struct OwnMemory {
    TlmMemory::Style style;
    AxiToTlmParams adapter;
};

struct Traced {
    std::uint64_t dropped = 0;
    std::uint64_t bursts = 0;  ///< Answered by the time that the program ends.
    std::vector<std::uint8_t> buffer;
};

/// Each block ends in an indirect jump, which makes about 0.8 bytes of trace in a cycle.
std::vector<CpuEvent> jumpy_code() {
    std::mt19937_64 random(1);
    std::vector<CpuEvent> events;
    Address start{0x40'0000};
    while (events.size() < traced_blocks) {
        Block block = straight_block(start, traced_block_length);
        block.branch = BranchKind::IndirectCall;
        block.taken = true;
        start = block.next = Address{0x40'0000 + random() % 0x4000 * Block::full_size};
        events.emplace_back(block);
    }
    return events;
}

Traced trace_to_memory(const SchedulerParams& pace, Time latency, const std::optional<OwnMemory>& own = {}) {
    Bench bench(pace);
    Cpu cpu("cpu", {}, bench.clock);
    Etm4 etm("etm", {}, bench.clock);
    Etr etr("etr", {}, bench.clock);
    std::optional<Memory> ours;
    std::optional<AxiToTlm> adapter;
    std::optional<TlmMemory> theirs;
    cpu.set_tracer(etm);
    etm.out.bind(etr.in);
    if (own) {
        etr.axi.bind(adapter.emplace("adapter", own->adapter, bench.clock).axi());
        adapter->socket.bind(theirs.emplace("memory", own->style, traced_buffer, latency).socket);
    } else {
        etr.axi.bind(ours.emplace("memory", MemoryParams{Address{}, traced_buffer, latency}, bench.clock).add_port());
    }
    Ledger ledger;
    etm.attach(ledger);
    etr.attach(ledger);

    Traced traced;
    EventList code(jumpy_code());
    bench.run_thread([&] {
        RegisterFile& sink = *etr.registers();
        unlock(sink);
        write_register(sink, tmc::rsz, traced_buffer / tmc::word_size);
        write_register(sink, tmc::axictl, tmc::axi_longest_burst.of(15));
        write_register(sink, tmc::ffcr, tmc::enable_formatting.mask());
        write_register(sink, tmc::ctl, 1);
        RegisterFile& source = *etm.registers();
        unlock(source);
        write_register(source, etm4::oslar, 0);
        write_register(source, etm4::traceidr, raw(some_id));
        write_register(source, etm4::victlr, etm4::event_always | etm4::view_started.mask());
        write_register(source, etm4::prgctlr, 1);
        cpu.run(code, {Privilege::User, TaskId{1}});
        traced.bursts = counter(etr, "bursts");
        write_register(source, etm4::prgctlr, 0);
        sc_core::wait(30, sc_core::SC_US);
    });
    traced.dropped = counter(etm, "dropped_instructions");
    traced.buffer = own ? theirs->bytes : std::vector<std::uint8_t>(traced_buffer);
    if (ours) {
        ours->contents().read(Address{}, traced.buffer);
    }
    CHECK_NOTHROW(ledger.audit());
    return traced;
}

/// Little's law. A write of 16 beats is in flight for those, its latency, and a cycle on each way.
double bursts_by_littles_law(unsigned in_flight, Time latency) {
    return static_cast<double>(in_flight * traced_blocks * traced_block_length) /
           (static_cast<double>(latency.count()) / 1000 + 16 + 2);
}

TEST_CASE("a user's pipelined memory loses what ours does at the same latency") {
    using enum TlmMemory::Style;
    constexpr AxiToTlmParams non_blocking{.transport = AxiToTlmParams::Transport::NonBlocking};
    const Time latency = GENERATE(nanoseconds(400), nanoseconds(4000));
    const OwnMemory own = GENERATE_COPY(values<OwnMemory>(
        {{Annotates, {}}, {Waits, {}}, {FourPhases, {}}, {FourPhases, non_blocking}, {EndsRequest, non_blocking}}));
    CAPTURE(latency, own.style, own.adapter.transport);
    const Traced ours = trace_to_memory({Pace::RunAhead}, latency);
    if (latency == nanoseconds(400)) {
        CHECK(ours.dropped == 0);
    } else {
        CHECK(ours.dropped > traced_blocks);
        CHECK(static_cast<double>(ours.bursts) == Approx(bursts_by_littles_law(8, latency)).margin(8));
    }
    // An answer that comes on an edge shows from the next, so let it come just before.
    const Time theirs = own.style == Annotates ? latency : latency - Time{1};
    for (const Pace pace : {Pace::Sleep, Pace::RunAhead}) {
        const Traced traced = trace_to_memory({pace}, theirs, own);
        CHECK(traced.dropped == ours.dropped);
        CHECK(traced.bursts == ours.bursts);
        CHECK((traced.buffer == ours.buffer));
    }
}

TEST_CASE("a user's memory that takes one write at a time loses trace, as Little's law says") {
    const auto style = GENERATE(TlmMemory::Style::Annotates, TlmMemory::Style::Waits);
    const Traced traced = trace_to_memory({Pace::Sleep}, nanoseconds(400), OwnMemory{style, {.outstanding = 1}});
    CHECK(traced.dropped > traced_blocks);
    // The ETR keeps it busy, so it answers one in each 400 ns.
    CHECK(static_cast<double>(traced.bursts) == Approx(traced_blocks * traced_block_length / 400.0).margin(2));
}

}  // namespace
}  // namespace tracefab::test
