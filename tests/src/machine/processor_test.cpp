// CPUs beside each other: calls, locks, turns and timers.
#include "machine/processor.hpp"

#include <fmt/core.h>

#include "machine/interrupts_off.hpp"
#include "machine/spin_lock.hpp"
#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Such as "2@30 " for CPU 2 at 30 us.
std::string stamp(const Processor& cpu) {
    return fmt::format("{}@{} ", raw(cpu.id()), cpu.now().count() / microseconds(1).count());
}

TEST_CASE("a call to another CPU takes its latency and its work, and one to the same CPU only its work") {
    Board board;
    std::string seen;
    const auto work = [&](Processor& there) {
        seen += stamp(there);
        there.delay(microseconds(10));
    };
    board.run({[&](Processor& cpu) {
        cpu.call_on(board.machine.processor(CpuId{3}), microseconds(2), work);
        cpu.call_on(cpu, microseconds(2), work);
        seen += stamp(cpu);
    }});
    CHECK(seen == "3@2 0@12 0@22 ");
    CHECK(board.machine.records.costs.cross_calls.count == 1);
}

TEST_CASE("two CPUs that call each other at once do not deadlock") {
    Board board;
    unsigned calls = 0;
    const auto call_other = [&](Processor& cpu) {
        cpu.call_on(board.machine.processor(CpuId{1 - raw(cpu.id())}), microseconds(2), [&](Processor&) { ++calls; });
    };
    board.run({call_other, call_other});
    CHECK(calls == 2);
}

TEST_CASE("work that is posted by posted work waits for the next call") {
    Board board;
    std::string seen;
    board.run({[&](Processor& cpu) {
        cpu.post([&](Processor& same) {
            same.post([&](Processor&) { seen += "inner "; });
            seen += "outer ";
        });
        cpu.run_posted();
        seen += "returned ";
        cpu.run_posted();
    }});
    CHECK(seen == "outer returned inner ");
}

TEST_CASE("an access where nothing answers is a bus error") {
    Board board;
    // Caught on the CPU's thread, since AddressSanitizer loses track of the main stack once SystemC has left it.
    bool has_run = false;
    board.run({[&has_run](Processor& cpu) {
        CHECK_THROWS_AS(cpu.read(Address{0x1000}, 4), BusError);
        has_run = true;
    }});
    CHECK(has_run);
}

TEST_CASE("a spin lock goes to one CPU at a time, in the order in which they asked") {
    Board board;
    SpinLock lock;
    std::string seen;
    const auto ask_at = [&](std::uint64_t us) {
        return [&, us](Processor& cpu) {
            cpu.delay(microseconds(us));
            const SpinLock::Guard guard(lock, cpu);
            seen += stamp(cpu);
            cpu.delay(microseconds(10));
        };
    };
    board.run({ask_at(3), ask_at(1), ask_at(50), ask_at(2)});
    CHECK(seen == "1@1 3@11 0@21 2@50 ");
}

TEST_CASE("CPUs whose waits end at one instant pass a turnstile by number") {
    Board board;
    Turnstile turnstile("turnstile");
    std::string seen;
    const auto arrive_by_way_of = [&](std::uint64_t us) {
        return [&, us](Processor& cpu) {
            cpu.queue_at(turnstile);
            cpu.delay(microseconds(us));
            cpu.delay(microseconds(9 - us));
            seen += stamp(cpu);
        };
    };
    board.run({arrive_by_way_of(3), arrive_by_way_of(1), arrive_by_way_of(4), arrive_by_way_of(2)});
    CHECK(seen == "0@9 1@9 2@9 3@9 ");
}

TEST_CASE("timers expire by time and then in the order of their setting, and one for the past at once") {
    Board board;
    std::string seen;
    const auto set = [&](const std::string& name, std::uint64_t us) {
        board.machine.timers.at(microseconds(us), [&, name] { seen += name + stamp(board.machine.processors[0]); });
    };
    board.run({[&](Processor& cpu) {
        cpu.delay(microseconds(5));
        set("a", 30);
        set("b", 20);
        set("c", 30);
        set("d", 1);
        cpu.delay(microseconds(40));
    }});
    CHECK(seen == "d0@5 b0@20 a0@30 c0@30 ");
}

TEST_CASE("only the outermost section with interrupts off is recorded") {
    Board board;
    Records& records = board.machine.records;
    board.run({[&](Processor& cpu) {
        for (const std::uint64_t us : {7, 3}) {
            const InterruptsOff outer(cpu, records, "outer");
            const InterruptsOff inner(cpu, records, "inner");
            cpu.delay(microseconds(us));
        }
    }});
    REQUIRE(records.interrupts_off.size() == 1);
    const SectionRecord& section = records.interrupts_off.front();
    CHECK(section.name == "outer");
    CHECK(section.count == 2);
    CHECK(section.longest == microseconds(7));
    CHECK(section.total == microseconds(10));
}

}  // namespace
}  // namespace tracefab::test
