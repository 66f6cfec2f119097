#include "tracefab/cpu/cpu.hpp"

#include "models/cpu/event_list.hpp"
#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr Address code{0x1000};
constexpr Cpu::Vectors vectors{Address{0x400}, Address{0x480}};

/// A CPU whose tracer is the bench itself, which logs what it sees and can stall it.
struct CpuBench : Bench, Tracer {
    explicit CpuBench(const SchedulerParams& pace, std::uint64_t ipc = 1000)
        : Bench(pace), cpu("cpu", {.ipc = Thousandths{ipc}}, clock) {
        cpu.set_tracer(*this);
        cpu.set_vectors(vectors);
    }

    bool retire(const Block& block, Clocked& caller) override {
        if (clock.cycle() >= stall_from && clock.cycle() < stall_until) {
            caller.wake_at(stall_until);
            return false;
        }
        blocks.push_back(block);
        retired_at.push_back(clock.cycle());
        return true;
    }
    void trap(const Trap& trap, Address handler) override {
        traps.push_back(trap);
        handlers.push_back(handler);
    }
    void change_context(const Context& context) override { contexts.push_back(context); }

    /// Runs the events to their end.
    void run(std::vector<CpuEvent> events) {
        EventList source(std::move(events));
        run_thread([&] {
            do {
                stops.push_back(cpu.run(source, {}));
                stopped_at.emplace_back(whole_nanoseconds(scheduler.kernel_time()));
            } while (stops.back() != Cpu::Stop::End);
        });
    }
    static void at(double nanoseconds, const std::function<void()>& action) {
        sc_core::sc_spawn([=] {
            sc_core::wait(nanoseconds, sc_core::SC_NS);
            action();
        });
    }

    Cpu cpu;
    Cycle stall_from;
    Cycle stall_until;
    std::vector<Block> blocks;
    std::vector<Cycle> retired_at;
    std::vector<Trap> traps;
    std::vector<Address> handlers;
    std::vector<Context> contexts;
    std::vector<Cpu::Stop> stops;
    std::vector<Cycle> stopped_at;
};

TEST_CASE("a block retires on the first edge by which the rate allows its last instruction") {
    const std::uint64_t ipc = GENERATE(10, 333, 1000, 1700, 4000, 16000);
    CpuBench bench(GENERATE(each_pace()), ipc);
    std::vector<CpuEvent> events;
    std::vector<Cycle> expected;
    std::uint64_t total = 0;
    for (std::uint32_t index = 0; index < 50; ++index) {
        events.emplace_back(straight_block(code, 1 + index % 7));
        total += 1 + index % 7;
        expected.emplace_back(divide_up(total * 1000, ipc));
    }
    bench.run(events);
    CHECK(bench.retired_at == expected);
    CHECK(bench.stopped_at == std::vector{expected.back()});
    CHECK(bench.cpu.retired() == total);
}

TEST_CASE("a trap ends a run, a context does not, and neither takes time") {
    CpuBench bench(GENERATE(each_pace()));
    const Context other{Privilege::User, TaskId{7}};
    const Trap call{TrapKind::SystemCall, code + 20};
    bench.run({straight_block(code, 2), other, straight_block(code + 8, 3), call, straight_block(code + 20, 4)});
    CHECK(bench.stops == std::vector{Cpu::Stop::Trap, Cpu::Stop::End});
    CHECK(bench.stopped_at == std::vector{Cycle{5}, Cycle{9}});
    CHECK(bench.traps == std::vector{call, Trap{TrapKind::Interrupt, code + 36}});
    CHECK(bench.handlers == std::vector{vectors.trap, vectors.interrupt});
    CHECK(bench.contexts == std::vector{Context{}, other, Context{}});
}

TEST_CASE("an interrupt splits a block at the first edge after it, whatever the instructions' sizes") {
    CpuBench bench(GENERATE(each_pace()), 1500);
    const std::uint64_t shorts = GENERATE(0b0, 0b1001'0110);
    const Block whole{code, Address{0x2000}, shorts, 10, BranchKind::Jump, true};
    CpuBench::at(GENERATE(3.0, 3.9), [&] { bench.cpu.interrupt(); });
    bench.run({whole});
    // Six instructions by edge 4, of which three may be short.
    const Address cut = code + (shorts == 0 ? 24 : 18);
    CHECK(bench.blocks == std::vector{Block{code, cut, shorts % 64, 6},
                                      Block{cut, whole.next, shorts / 64, 4, BranchKind::Jump, true}});
    CHECK(bench.retired_at == std::vector{Cycle{4}, Cycle{4 + 3}});
    CHECK(bench.stops.front() == Cpu::Stop::Interrupt);
    CHECK(bench.traps.front() == Trap{TrapKind::Interrupt, cut});
}

TEST_CASE("a masked interrupt waits, and two that wait together are taken once") {
    CpuBench bench(GENERATE(each_pace()));
    CpuBench::at(1, [&] { bench.cpu.mask_interrupts(true); });
    CpuBench::at(5, [&] { bench.cpu.interrupt(); });
    CpuBench::at(9, [&] { bench.cpu.interrupt(); });
    CpuBench::at(40, [&] { bench.cpu.mask_interrupts(false); });
    bench.run({straight_block(code, 100)});
    CHECK(bench.stopped_at == std::vector{Cycle{41}, Cycle{100}});
    CHECK(bench.traps.front().return_address == code + 41 * Block::full_size);
}

TEST_CASE("a stall delays everything after it, and an interrupt ends it") {
    CpuBench bench(GENERATE(each_pace()));
    bench.stall_from = Cycle{15};
    bench.stall_until = Cycle{50};
    const std::vector<CpuEvent> events(3, straight_block(code, 10));
    SECTION("alone") {
        bench.run(events);
        CHECK(bench.retired_at == std::vector{Cycle{10}, Cycle{50}, Cycle{60}});
        CHECK(counter(bench.cpu, "stall_cycles") == 30);
    }
    SECTION("interrupted") {
        CpuBench::at(30, [&] { bench.cpu.interrupt(); });
        bench.run(events);
        CHECK(bench.stopped_at == std::vector{Cycle{31}, Cycle{60}});
        CHECK(counter(bench.cpu, "stall_cycles") == (31 - 20) + (50 - 41));
    }
    CHECK(bench.cpu.retired() == 30);
}

}  // namespace
}  // namespace tracefab::test
