#include <random>

#include "models/cpu/event_list.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab::test {
namespace {

/// Sees the first `window` cycles of each period, less those of a pause, and notes all that it learns.
struct StrobeBench : Bench, Tracer {
    StrobeBench(const SchedulerParams& pace, std::uint64_t ipc, std::uint64_t cycles_in_period)
        : Bench(pace), cpu("cpu", {.ipc = Thousandths{ipc}}, clock), period(cycles_in_period) {
        cpu.set_tracer(*this);
    }

    bool sees() const { return !paused && clock.cycle().count() % period < window; }
    void note(std::uint64_t what) { seen.insert(seen.end(), {clock.cycle().count(), counted, what}); }

    bool retire(const Block& block, Clocked& /*cpu*/) override {
        counted += block.count;
        if (sees()) {
            note(raw(block.start));
        }
        return true;
    }
    void trap(const Trap& trap, Address /*handler*/) override { note(raw(trap.return_address)); }
    void change_context(const Context& context) override { note(raw(context.id)); }
    Cycle begin_silence(Skipper& caller) override {
        skipper = &caller;
        return sees() ? Cycle{} : paused ? Cycle::never() : Cycle{round_up(clock.cycle().count(), period)};
    }
    void skip(std::uint64_t instructions) override {
        skipper = nullptr;
        counted += instructions;
        skipped += instructions;
    }
    void toggle_pause() {
        scheduler.settle();
        if (skipper != nullptr) {
            skipper->end_silence();
        }
        paused = !paused;
        note(0);
    }

    static constexpr std::uint64_t window = 7;
    Cpu cpu;
    std::uint64_t period;
    bool paused = false;
    Skipper* skipper = nullptr;
    std::uint64_t counted = 0;
    std::uint64_t skipped = 0;
    std::vector<std::uint64_t> seen;
};

std::vector<CpuEvent> random_stretches(std::mt19937_64& random) {
    std::vector<CpuEvent> events;
    for (Address at{0x1000}; events.size() < 400;) {
        const std::uint64_t choice = random() % 60;
        if (choice == 0) {
            events.emplace_back(Trap{TrapKind::SystemCall, at});
        } else if (choice == 1) {
            events.emplace_back(Context{Privilege::User, static_cast<TaskId>(events.size())});
        } else {
            const Block block = straight_block(at, static_cast<std::uint32_t>(1 + random() % (choice < 5 ? 60 : 6)));
            events.emplace_back(block);
            at = block.next;
        }
    }
    return events;
}

void disturb_at_random(StrobeBench& bench, std::mt19937_64& random) {
    // On edges and between them.
    sc_core::wait(static_cast<double>(1 + random() % 80) / 2, sc_core::SC_NS);
    switch (random() % 5) {
        case 0: return bench.cpu.interrupt();
        case 1: return bench.cpu.mask_interrupts(random() % 3 == 0);
        case 2: return bench.toggle_pause();
        default: bench.seen.push_back(bench.cpu.retired());
    }
}

TEST_CASE("skipping changes nothing that a tracer or software can see, whatever disturbs it") {
    const std::uint64_t seed = GENERATE(range(0, 24));
    CAPTURE(seed);
    std::vector<std::uint64_t> in_lockstep;
    for (const Pace pace : {Pace::Lockstep, Pace::Sleep, Pace::RunAhead}) {
        std::mt19937_64 random(seed);
        StrobeBench bench({pace}, std::array{700, 1000, 2300, 16000}[seed % 4], 20 + random() % 200);
        EventList source(random_stretches(random));
        bool is_running = true;
        sc_core::sc_spawn([&] {
            while (is_running) {
                disturb_at_random(bench, random);
            }
        });
        std::vector<std::uint64_t> stops;
        bench.run_thread([&] {
            while (is_running) {
                // Later than whatever else happens at the instant of a stop.
                sc_core::wait(100, sc_core::SC_PS);
                is_running = bench.cpu.run(source, {}) != Cpu::Stop::End;
                stops.insert(stops.end(), {bench.scheduler.kernel_time().count(), bench.cpu.retired()});
            }
        });
        bench.run_for(nanoseconds(100));
        CHECK(bench.counted == bench.cpu.retired());
        bench.seen.insert(bench.seen.end(), stops.begin(), stops.end());
        if (pace == Pace::Lockstep) {
            in_lockstep = bench.seen;
            CHECK(bench.skipped == 0);
        } else {
            CHECK(bench.seen == in_lockstep);
            CHECK(bench.skipped > bench.counted / 4);
        }
    }
}

/// As many blocks of ten instructions as one likes, found by arithmetic.
class TenAtATime final : public EventSource {
public:
    explicit TenAtATime(std::uint64_t blocks) : left_(blocks) {}

private:
    EventRun refill() override { return left_ != 0 ? (--left_, EventRun::from_start_of({&block_, 1})) : EventRun{}; }
    std::uint64_t clear_stretch_from(const EventRun& unread) const override { return 10 * (unread.size() + left_); }
    std::uint64_t skip_from(EventRun& unread, std::uint64_t most) override {
        left_ += std::exchange(unread, {}).size() - most / 10;
        return round_down(most, 10);
    }

    CpuEvent block_ = straight_block(Address{0x1000}, 10);
    std::uint64_t left_;
};

TEST_CASE("a CPU without a tracer crosses any stretch in a few ticks, and its count is right on the way") {
    Bench bench;
    Cpu cpu("cpu", {.ipc = Thousandths{2000}}, bench.clock);
    TenAtATime source(1'000'000'000);
    Time ended;
    sc_core::sc_spawn([&] {
        cpu.run(source, {});
        ended = bench.scheduler.kernel_time();
    });
    bench.run_to(seconds(1) + nanoseconds(7));
    CHECK(cpu.retired() == 2'000'000'010);
    bench.run_to(seconds(6));
    CHECK(ended == seconds(5));
    CHECK(cpu.retired() == 10'000'000'000);
    CHECK(bench.scheduler.ticks() < 10);
}

}  // namespace
}  // namespace tracefab::test
