// The first-generation ETB. Offsets and bits that are written as numbers are those of Linux's driver.
#include "tracefab/tmc/etb10.hpp"

#include "models/tmc/tmc_bench.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t etb10_depth = 128;

struct Etb10Bench : TmcBench<Etb10, Etb10Params> {
    explicit Etb10Bench(const SchedulerParams& pace) : TmcBench(pace, {.size = 4ULL * etb10_depth}) {
        device.registers()->report_misuse_to(misuse);
        run_for(one_cycle);
    }
    ~Etb10Bench() { audit(); }

    /// As Linux does it.
    void enable(std::uint32_t control = 0x2001, std::uint32_t trigger_delay = 0) {
        write(etb10::rwp, 0);
        for (std::uint32_t word = 0; word < etb10_depth; ++word) {
            write(etb10::rwd, 0);
        }
        write(etb10::rwp, 0);
        write(etb10::rrp, 0);
        write(etb10::trg, trigger_delay);
        write(etb10::ffcr, control);
        write(etb10::ctl, 1);
    }
    void ask_to_stop() {
        write(etb10::ffcr, read(etb10::ffcr) | 0x1000U);
        write(etb10::ffcr, read(etb10::ffcr) | 0x40U);
    }
    /// Returns how many cycles the flush took.
    std::uint64_t disable() {
        ask_to_stop();
        std::uint64_t cycles = 0;
        for (; (read(etb10::ffcr) & 0x40U) != 0 && cycles < 1000; ++cycles) {
            run_for(one_cycle);
        }
        write(etb10::ctl, 0);
        CHECK(read(etb10::ffsr) == 0x2);
        return cycles;
    }
    std::vector<MisuseKind> misuses() const {
        std::vector<MisuseKind> kinds;
        for (const auto& entry : misuse.entries()) {
            kinds.push_back(entry.kind);
        }
        return kinds;
    }

    MisuseLog misuse;
};

TEST_CASE("an ETB10 captures under Linux's sequence, and its pointers count words") {
    Etb10Bench bench(GENERATE(each_pace()));
    CHECK(bench.read(management::pidr) == 0x07);
    CHECK(bench.read({.offset = 0xFE4}) == 0xB9);
    CHECK(bench.read({.offset = 0x004}) == etb10_depth);
    bench.send(2);
    for (std::uint64_t sent = 8; sent < 200; sent += 80) {
        bench.enable();
        CHECK(bench.read({.offset = 0x300}) == 0);
        bench.source.queue(some_id, 20);
        CHECK(bench.disable() == 20 + 1);
        CHECK(bench.read({.offset = 0x00C}) == 0x8);
        const std::uint32_t words = bench.read({.offset = 0x018});
        CHECK(words == stored_size(80) / 4);
        CHECK(deformat(bench.read_out(words)) == pattern_between(sent, sent + 80));
        CHECK(bench.read({.offset = 0x014}) == words);
        CHECK(bench.read_out(4) == Bytes(16, 0));
    }
    CHECK(bench.ledger.audit().delivered == 240);
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 8);
    CHECK(bench.misuses().empty());
}

TEST_CASE("an ETB10 that wraps is Full, and leaves it to software to move RRP") {
    Etb10Bench bench(GENERATE(each_pace()));
    bench.enable();
    // Forty frames, and the null frame, in a RAM of 32.
    bench.source.queue(some_id, payload_of(40), 1);
    bench.disable();
    CHECK(bench.read(etb10::sts) == 0x9);
    CHECK(bench.read(etb10::rwp) == 9 * 4);
    CHECK(bench.read(etb10::rrp) == 0);
    bench.write(etb10::rrp, 9 * 4);
    // The ID comes again in frame 16.
    CHECK(deformat(bench.read_out(etb10_depth)) == pattern_between(payload_of(16), payload_of(40)));
    CHECK(bench.read(etb10::rrp) == 9 * 4);
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(9));
    CHECK(bench.ledger.audit().delivered == payload_of(40) - payload_of(9));
    bench.enable();
    CHECK(bench.read(etb10::sts) == 0x8);
}

TEST_CASE("clearing an ETB10's RAM loses what was not read") {
    Etb10Bench bench(GENERATE(each_pace()));
    bench.enable();
    bench.send(10);
    bench.disable();
    bench.read_out(4);
    bench.enable();
    CHECK(bench.ledger.audit().lost_to(Loss::Unread) == 40 - payload_of(1));
}

TEST_CASE("a flush without StopFl pads an ETB10's frame, and capture goes on") {
    Etb10Bench bench(GENERATE(each_pace()));
    bench.enable(0x11);
    bench.send(1);
    CHECK(bench.read(etb10::rwp) == 0);
    GENERATE(true, false) ? bench.device.flush_in() : bench.write(etb10::ffcr, 0x51);
    bench.run_for(Cycle{5});
    CHECK(bench.read(etb10::rwp) == 4);
    CHECK(bench.read(etb10::ffsr) == 0);
    bench.send(1);
    bench.disable();
    CHECK(deformat(bench.read_out(etb10_depth)) == pattern_between(0, 8));
}

TEST_CASE("an ETB10 waits for a silent source, and when disabled still stores what its formatter holds") {
    Etb10Bench bench(GENERATE(each_pace()));
    bench.enable();
    bench.source.answers_flush = false;
    bench.send(5);
    bench.ask_to_stop();
    bench.run_for(Cycle{1000});
    CHECK(bench.read(etb10::ffsr) == 0x1);
    std::vector<Wait> waits;
    bench.device.list_waits(waits);
    CHECK(waits.size() == 1);
    bench.write(etb10::ctl, 0);
    bench.run_for(Cycle{2});
    CHECK(bench.read(etb10::ffsr) == 0x2);
    CHECK(deformat(bench.read_out(etb10_depth)) == pattern_between(0, 20));
    CHECK(bench.misuses() == std::vector{MisuseKind::DisabledWithoutFlush});
}

TEST_CASE("an ETB10 keeps its RAM and pointers from software during capture") {
    Etb10Bench bench(GENERATE(each_pace()));
    const Register which = GENERATE(etb10::rrp, etb10::rwp, etb10::trg, etb10::rwd);
    bench.enable();
    bench.write(which, 8);
    CHECK(bench.read(etb10::rrd) == 0xFFFFFFFF);
    CHECK((bench.read(etb10::rrp) | bench.read(etb10::rwp) | bench.read(etb10::trg)) == 0);
    CHECK(bench.misuses() == std::vector{MisuseKind::ProgrammedWhileRunning});
}

TEST_CASE("an ETB10 may not start in the middle of a frame") {
    Etb10Bench bench({});
    bench.write(etb10::rwp, 2 * etb10_depth - 1);
    bench.write(etb10::ctl, 1);
    bench.send(4);
    CHECK(bench.read(etb10::rwp) == 3);
    CHECK(bench.misuses() == std::vector{MisuseKind::UnalignedPointer});
}

TEST_CASE("an ETB10 stops TRG + 1 words after a trigger") {
    Etb10Bench bench(GENERATE(each_pace()));
    bench.enable(0x2001, 11);
    bench.device.trigger_in();
    bench.run_for(Cycle{2});
    CHECK(bench.read(etb10::sts) == 0xA);
    bench.source.queue(some_id, 100, 1);
    bench.run_for(Cycle{110});
    CHECK(bench.read(etb10::sts) == 0xE);
    CHECK(bench.read(etb10::ffsr) == 0x2);
    CHECK(bench.read(etb10::trg) == 11);
    const Bytes kept = deformat(bench.read_out(etb10_depth));
    // The byte that completed the third frame may belong to the fourth.
    CHECK((kept.size() == payload_of(3) || kept.size() == payload_of(3) + 1));
    CHECK(kept == pattern_between(0, kept.size()));
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 100 - kept.size());
}

}  // namespace
}  // namespace tracefab::test
