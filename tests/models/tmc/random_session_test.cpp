// An ETF and an ETR in a row, with random parameters and traffic, under software that pokes them at random.
#include <random>

#include "models/tmc/tmc_bench.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tmc/etf.hpp"
#include "tracefab/tmc/etr.hpp"

namespace tracefab::test {
namespace {

class RandomSession : public Bench {
public:
    RandomSession(const SchedulerParams& pace, std::uint64_t seed) : Bench(pace), random_(seed) {
        source_.out.bind(etf_.in);
        etf_.out.bind(etr_.in);
        etr_.axi.bind(memory_.add_port());
        for (Component* part : parts()) {
            part->attach(ledger_);
        }
        unlock(*etf_.registers());
        unlock(*etr_.registers());
        write(etr_, tmc::dbalo, 4096 - 32 * below(8));
        write(etr_, tmc::axictl, tmc::axi_longest_burst.of(below(16)));
        write(etf_, tmc::mode, raw(tmc::Mode::HardwareFifo));
        run_to(Time{1});
    }

    /// Traffic and flushes, then an orderly stop. Returns what was sent and what reached memory.
    std::pair<Bytes, Bytes> run_in_order() {
        write(etr_, tmc::rsz, 8 * kibibyte);
        for (Tmc* sink : sinks()) {
            write(*sink, tmc::ffcr, formatting);
            write(*sink, tmc::ctl, 1);
        }
        for (int step = 0; step < 30; ++step) {
            send(some_id);
            write(*sinks()[below(2)], tmc::ffcr, formatting | tmc::flush_manual.when(below(4) == 0));
        }
        run_for(microseconds(300));
        write(etr_, tmc::ffcr, formatting | mask_of(tmc::stop_on_flush, tmc::flush_manual));
        run_for(microseconds(20));
        CHECK(etr_.state() == Tmc::State::Stopped);
        return {pattern_between(0, source_.bytes_queued()), deformat(buffer())};
    }

    /// Anything at any time. Returns all that can be seen of it.
    std::vector<std::uint64_t> run_at_random() {
        std::vector<std::uint64_t> seen;
        write(etr_, tmc::rsz, 8 + below(200));
        if (below(4) == 0) {
            write(etr_, tmc::dbalo, static_cast<std::uint32_t>(memory_.params().size - 128));
        }
        for (int step = 0; step < 80; ++step) {
            send(static_cast<TraceId>(below(16) == 0 ? raw(trigger_id) : 1 + below(3)));
            poke(*sinks()[below(2)]);
            for (Tmc* sink : sinks()) {
                for (const Register& which : {tmc::sts, tmc::ffsr, tmc::rwp, tmc::rrp, tmc::lbuflevel}) {
                    seen.push_back(read_register(*sink->registers(), which));
                }
            }
            const ByteAccount account = ledger_.audit();
            seen.insert(seen.end(), account.lost.begin(), account.lost.end());
        }
        for (const Component* part : parts()) {
            for (const Counter& entry : part->counters()) {
                seen.push_back(entry.value);
            }
        }
        const Bytes stored = buffer();
        seen.insert(seen.end(), stored.begin(), stored.end());
        return seen;
    }

private:
    std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
    std::array<Component*, 4> parts() { return {&source_, &etf_, &etr_, &memory_}; }
    std::array<Tmc*, 2> sinks() { return {&etf_, &etr_}; }
    static void write(Tmc& sink, const Register& which, std::uint32_t value) {
        write_register(*sink.registers(), which, value);
    }

    void send(TraceId id) {
        const std::uint32_t beats = below(40);
        source_.queue(id, id == trigger_id ? 1 : beats, id == trigger_id ? 1 : 1 + below(4));
        run_for(Time{1 + below(100'000)});
    }

    void poke(Tmc& sink) {
        switch (below(10)) {
            case 0: write(sink, tmc::ctl, 0); break;
            case 1: write(sink, tmc::ffcr, below(1U << 15U)); break;
            case 2: write(sink, tmc::mode, below(4)); break;
            case 3: below(2) == 0 ? sink.trigger_in() : sink.flush_in(); break;
            case 4: write(sink, tmc::ffcr, formatting | mask_of(tmc::flush_manual, tmc::drain_buffer)); break;
            case 5:
                for (std::uint32_t words = below(40); words != 0; --words) {
                    read_register(*etf_.registers(), tmc::rrd);
                }
                break;
            default: write(sink, tmc::ctl, 1); break;
        }
    }

    Bytes buffer() {
        Bytes bytes(counter(etr_, "bytes_written"));
        memory_.contents().read(Address{read_register(*etr_.registers(), tmc::dbalo)}, bytes);
        return bytes;
    }

    std::mt19937_64 random_;
    ClockDomain source_clock_{scheduler, megahertz(100 + below(900))};
    ClockDomain memory_clock_{scheduler, megahertz(below(2) == 0 ? 1000 : 200 + below(900))};
    Ledger ledger_;
    ScriptedSource source_{"source", source_clock_};
    Etf etf_{"etf", {{.memory_width = 32U << below(4)}, 512}, clock};
    Etr etr_{"etr", {{.memory_width = 32U << below(4)}, 4U << below(4), 1 + below(4)}, clock};
    Memory memory_{"memory", {Address{0}, 16 * kibibyte, nanoseconds(below(100))}, memory_clock_};
};

TEST_CASE("whatever the parameters and flushes, an ETF and an ETR pass on every byte in order") {
    const std::uint64_t seed = GENERATE(range(0, 60));
    CAPTURE(seed);
    RandomSession session({Pace::RunAhead, seed}, seed);
    const auto [sent, stored] = session.run_in_order();
    CHECK(stored == sent);
}

TEST_CASE("whatever software does to an ETF and an ETR, the ledger balances and every pace agrees") {
    const std::uint64_t seed = GENERATE(range(0, 150));
    CAPTURE(seed);
    const std::vector<std::uint64_t> expected = RandomSession({Pace::Lockstep}, seed).run_at_random();
    for (const SchedulerParams& pace : {SchedulerParams{Pace::Sleep}, {Pace::RunAhead}, {Pace::RunAhead, seed}}) {
        const bool same = RandomSession(pace, seed).run_at_random() == expected;
        CHECK(same);
    }
}

}  // namespace
}  // namespace tracefab::test
