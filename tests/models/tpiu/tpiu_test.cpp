#include <random>
#include <sstream>

#include "models/tpiu/tpiu_bench.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/links/replicator.hpp"

namespace tracefab::test {
namespace {

std::size_t bytes_before_trigger(const TpiuBench& bench) {
    const auto bytes = bench.unpacked();
    return std::find_if(bytes.begin(), bytes.end(), [](const auto& byte) { return byte.id == trigger_id; }) -
           bytes.begin();
}

TEST_CASE("a TPIU's registers read as a SoC-400 part's") {
    TpiuBench bench({.port_width = 16});
    CHECK(bench.read(tpiu::spsr) == 0xFFFF);
    CHECK(bench.read(tpiu::cpsr) == 1);
    CHECK(bench.read(tpiu::stmr) == 0x11F);
    CHECK(bench.read(tpiu::stpmr) == 0x3000F);
    CHECK(bench.read(tpiu::ffsr) == 4);
    CHECK(bench.read(tpiu::fscr) == 0x40);
    CHECK(bench.read(management::pidr[0]) == 0x12);
    CHECK(bench.read(management::devtype) == 0x11);
    bench.write(tpiu::cpsr, 0x8000);
    bench.write(tpiu::cpsr, GENERATE(0U, 3U, 0x10000U));
    CHECK(bench.read(tpiu::cpsr) == 0x8000);
}

TEST_CASE("a TPIU that Linux has stopped discards until a debugger restarts it") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.flush_and_stop();
    bench.source.queue(port_id, 25);
    bench.run_for(Cycle{25 + 1});
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 100);
    CHECK(counter(bench.unit, "discarded_bytes") == 100);
    bench.flush_and_stop();
    CHECK(bench.pins.empty());

    bench.program(16, continuous_mode);
    CHECK_FALSE(bench.stopped());
    bench.source.queue(port_id, 100);
    bench.run_for(Cycle{20});
    bench.flush_and_stop();
    const Bytes all = pattern_bytes(port_id, 500);
    CHECK(bench.trace_of(port_id) == Bytes(all.begin() + 100, all.end()));
    CHECK(bench.ledger.audit().delivered == 400);
}

TEST_CASE("a TPIU reports a flush until it is answered, and a stop when the pins are quiet") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(8, normal_mode);
    bench.source.queue(port_id, 1);
    bench.run_to(Cycle{1000});
    CHECK(bench.ledger.audit().in_flight_at.at("tpiu") == 4);
    bench.write(tpiu::ffcr, mask_of(tpiu::stop_on_flush, tpiu::flush_manually));
    bench.run_to(Cycle{1002});
    CHECK(bench.read(tpiu::ffsr) == 0b101);
    CHECK(bench.read(tpiu::ffcr) == 0x1040);
    bench.run_to(Cycle{1003});
    CHECK(bench.read(tpiu::ffsr) == 0b100);
    CHECK(bench.read(tpiu::ffcr) == 0x1000);

    // A padded frame and a null frame take port edges 103 to 134. The next reports the end, in three ATB edges.
    bench.run_to(Cycle{1179});
    CHECK(bench.ledger.audit().delivered == 0);
    bench.run_to(Cycle{1180});
    CHECK(bench.ledger.audit().delivered == 4);
    bench.run_to(Cycle{1352});
    CHECK_FALSE(bench.stopped());
    bench.run_to(Cycle{1353});
    CHECK(bench.stopped());
}

TEST_CASE("a TPIU that is restarted while it stops finishes the old stream first") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(4, normal_mode);
    bench.source.queue(port_id, 10);
    bench.source.queue(port_id, 10, 4, Cycle{5000});
    bench.run_to(Cycle{20});
    bench.write(tpiu::ffcr, mask_of(tpiu::stop_on_flush, tpiu::flush_manually));
    bench.run_to(Cycle{40});
    bench.write(tpiu::ffcr, continuous_mode);
    bench.run_to(Cycle{6000});
    bench.flush_and_stop();
    CHECK(bench.trace_of(port_id) == pattern_bytes(port_id, 80));
}

TEST_CASE("FLUSHIN empties a TPIU, if it is enabled, and can be marked") {
    const bool enabled = GENERATE(true, false);
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(8, continuous_mode | tpiu::mark_flush.mask() | tpiu::flush_on_flush_in.when(enabled));
    bench.source.queue(port_id, 2);
    bench.run_to(Cycle{100});
    bench.unit.flush_in();
    bench.run_to(Cycle{1000});
    CHECK(bench.trace_of(port_id) == pattern_bytes(port_id, enabled ? 8 : 0));
    CHECK(bench.trace_of(trigger_id).size() == (enabled ? 1 : 0));
    CHECK_FALSE(bench.stopped());
}

TEST_CASE("a TPIU's trigger event comes the counter times the multiplier in words after the trigger") {
    const auto [count, multiplier] = GENERATE(table<unsigned, unsigned>({{16, 0}, {8, 0b1}, {2, 0b11}, {1, 0b100}}));
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(32, continuous_mode | tpiu::mark_trigger_event.mask());
    bench.write(tpiu::tcvr, count);
    bench.write(tpiu::tmr, multiplier);
    bench.source.queue(port_id, 100, 1, Cycle{20});
    bench.run_to(Cycle{5});
    bench.unit.trigger_in();
    bench.run_to(Cycle{10});
    CHECK(bench.read(tpiu::stmr) == 0x2011F);
    bench.run_to(Cycle{1000});
    CHECK(bench.read(tpiu::stmr) == 0x1011F);
    // Sixteen words are four frames of fifteen bytes, one of which is the ID.
    CHECK(bytes_before_trigger(bench) == 4 * 15 - 1);
}

TEST_CASE("a TPIU in normal mode keeps triggers out of the stream") {
    TpiuBench bench;
    bench.program(8, normal_mode | tpiu::mark_trigger_in.mask());
    bench.source.queue(port_id, 2);
    bench.run_to(Cycle{10});
    bench.unit.trigger_in();
    bench.run_to(Cycle{20});
    bench.flush_and_stop();
    CHECK(bench.unpacked().size() == 8);
    CHECK(counter(bench.unit, "triggers") == 1);
}

TEST_CASE("a TPIU that stops on a trigger discards what the trigger flushes") {
    TpiuBench bench({}, GENERATE(port_paces()));
    bench.program(8, continuous_mode | mask_of(tpiu::stop_on_trigger, tpiu::flush_on_trigger));
    bench.source.queue(port_id, 3);
    bench.source.queue(trigger_id, 1, 1);
    bench.source.queue(port_id, 5);
    bench.run_to(Cycle{1000});
    CHECK(bench.stopped());
    CHECK(bench.source.flush_seen_at.size() == 1);
    CHECK(bench.trace_of(port_id) == pattern_bytes(port_id, 12));
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 20);
}

TEST_CASE("a copy that a stopped TPIU discards is no loss if a replicator's other output delivers it") {
    Bench bench;
    Ledger ledger;
    ScriptedSource source("source", bench.clock);
    Replicator replicator("replicator", {.programmable = false}, bench.clock);
    Tpiu unit("tpiu", {}, bench.clock, bench.clock);
    RecordingSink sink("sink", bench.clock);
    source.out.bind(replicator.in);
    replicator.output(0).bind(unit.in);
    replicator.output(1).bind(sink.in);
    for (Component* component : std::array<Component*, 4>{&source, &replicator, &unit, &sink}) {
        component->attach(ledger);
    }
    sink.ready = [](Cycle cycle) { return cycle.count() % 5 == 0; };
    unlock(*unit.registers());
    write_register(*unit.registers(), tpiu::ffcr, mask_of(tpiu::stop_on_flush, tpiu::flush_manually));
    source.queue(port_id, 50, 4, Cycle{20});
    bench.run_to(Cycle{500});
    CHECK(counter(unit, "discarded_bytes") == 200);
    CHECK(ledger.audit().delivered == 200);
    CHECK(ledger.audit().total_lost() == 0);
    CHECK(ledger.audit().repeated == 0);
}

/// All that can be seen of a TPIU under random traffic, pulses and register writes.
std::string random_history(std::uint64_t seed, const SchedulerParams& pace) {
    std::mt19937_64 random(seed);
    const auto below = [&random](unsigned limit) { return static_cast<unsigned>(random() % limit); };
    const TpiuParams params{.fifo_depth = 1 + below(4),
                            .synchronizer_stages = below(3),
                            .idle_fill = static_cast<IdleFill>(below(2)),
                            .capture_idle = below(4) == 0};
    TpiuBench bench(params, pace, Time{below(2) == 0 ? 1000 * (1 + below(3)) : 500 + below(3000)});
    std::ostringstream history;
    for (unsigned step = 0; step < 80; ++step) {
        bench.run_for(Time{500} * (1 + below(300)));
        const auto word = static_cast<std::uint32_t>(random());
        switch (below(12)) {
            case 0: bench.write(tpiu::cpsr, tpiu::port_size(1 + word % 32)); break;
            case 1: bench.write(tpiu::ffcr, word); break;
            case 2: bench.write(tpiu::ffcr, word & ~mask_of(tpiu::stop_on_flush, tpiu::stop_on_trigger)); break;
            case 3: bench.write(std::array{tpiu::fscr, tpiu::tcvr, tpiu::tprcr}[below(3)], word % 8); break;
            case 4: bench.write(tpiu::ctpmr, word & ~tpiu::continuous_pattern.when(below(4) != 0)); break;
            case 5: bench.unit.trigger_in(); break;
            case 6: bench.unit.flush_in(); break;
            default: bench.source.queue(TraceId{static_cast<std::uint8_t>(below(3))}, word % 12, 1 + word / 16 % 4);
        }
        history << bench.pins.size() << ' ' << bench.ledger.audit().delivered << ' ' << bench.read(tpiu::ffsr) << ' '
                << bench.read(tpiu::ffcr) << ' ' << bench.read(tpiu::stmr) << ' ' << bench.read(tpiu::ctpmr);
        for (const Counter& entry : bench.unit.counters()) {
            history << ' ' << entry.value;
        }
        history << '\n';
    }
    bench.write(tpiu::ctpmr, 0);
    bench.write(tpiu::cpsr, tpiu::port_size(32));
    bench.run_for(microseconds(2));
    bench.flush_and_stop();
    CHECK(bench.ledger.audit().in_flight == 0);
    for (const Cycle end : bench.frame_ends) {
        history << end.count() << ' ';
    }
    for (const std::uint8_t byte : bench.pins) {
        history << +byte << ' ';
    }
    return history.str();
}

TEST_CASE("a TPIU under random use balances, stops, and behaves the same at every pace") {
    const unsigned seed = GENERATE(range(0U, 40U));
    CAPTURE(seed);
    const std::string in_lockstep = random_history(seed, {Pace::Lockstep});
    CHECK(random_history(seed, {Pace::Lockstep, seed}) == in_lockstep);
    CHECK(random_history(seed, {Pace::Sleep}) == in_lockstep);
    CHECK(random_history(seed, {Pace::RunAhead, seed}) == in_lockstep);
}

}  // namespace
}  // namespace tracefab::test
