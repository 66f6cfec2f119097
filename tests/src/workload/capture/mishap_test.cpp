// Programs that crash, take signals, fork or are interrupted.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "src/workload/capture/captured.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

Captured capture_mishap(const std::string& name, const std::string& number = "0") {
    return capture_all({.command = {workload("mishap"), name, number}});
}

std::vector<Address> single_step_mishap(const std::string& name) {
    return single_step({workload("mishap"), name, "0"});
}

bool warns_of(const Captured& run, const std::string& words) {
    return std::any_of(run.result.warnings.begin(), run.result.warnings.end(),
                       [&words](const std::string& warning) { return warning.find(words) != std::string::npos; });
}

TEST_CASE("a fault ends the record just before the instruction that did not retire") {
    const auto [name, kind, signal] = GENERATE(table<std::string, TrapKind, int>({
        {"data_fault", TrapKind::DataFault, SIGSEGV},
        {"undefined", TrapKind::Undefined, SIGILL},
        {"misaligned_call", TrapKind::InstructionFault, SIGBUS},
    }));
    CAPTURE(name);
    const Captured run = capture_mishap(name);
    std::vector<Address> started = single_step_mishap(name);
    CHECK(run.traps.back().trap == Trap{kind, started.back()});
    started.pop_back();
    CHECK(bool{run.addresses == started});
    CHECK(run.result.end == CaptureEnd::Killed);
    CHECK(run.result.exit_status == 128 + signal);
    CHECK(warns_of(run, "died of signal"));
}

TEST_CASE("a call through a null pointer retires, and faults at its target") {
    const Captured run = capture_mishap("null_call");
    CHECK(bool{run.addresses == single_step_mishap("null_call")});
    CHECK(run.blocks.back().branch == BranchKind::IndirectCall);
    CHECK(run.traps.back().trap == Trap{TrapKind::InstructionFault, Address{0}});
    CHECK(warns_of(run, "bad address"));
}

TEST_CASE("the record stays equal to the single-step log") {
    const auto [name, status, warning] = GENERATE(table<std::string, int, std::string>({
        {"abort", 128 + SIGABRT, "died of signal"},
        {"killed", 128 + SIGKILL, "died of signal"},
        {"handled_signal", 0, "signal handler"},
        {"exec", 9, "exec"},
    }));
    CAPTURE(name);
    const Captured run = capture_mishap(name);
    CHECK(bool{run.addresses == single_step_mishap(name)});
    CHECK(run.result.exit_status == status);
    CHECK(warns_of(run, warning));
}

TEST_CASE("a program that closes every descriptor is recorded to its end") {
    const Captured run = capture_mishap("close_all");
    CHECK(run.traps.back().request.system_call == 94);
    CHECK(run.result.warnings.empty());
}

TEST_CASE("a fault that a handler survives is a trap in the middle of the record") {
    const auto [name, kind] = GENERATE(table<std::string, TrapKind>(
        {{"handled_fault", TrapKind::DataFault}, {"handled_undefined", TrapKind::Undefined}}));
    const Captured run = capture_mishap(name);
    const auto fault = std::find_if(run.traps.begin(), run.traps.end(),
                                    [](const auto& entry) { return entry.trap.kind != TrapKind::SystemCall; });
    REQUIRE(fault != run.traps.end());
    CHECK(fault->trap.kind == kind);
    std::vector<Address> started = single_step_mishap(name);
    CHECK(std::erase(started, fault->trap.return_address) == 1);
    CHECK(bool{run.addresses == started});
    CHECK(warns_of(run, "signal handler"));
}

TEST_CASE("signals from a timer are interrupts") {
    const Captured run = capture_mishap("timer");
    CHECK(std::any_of(run.traps.begin(), run.traps.end(),
                      [](const auto& entry) { return entry.trap.kind == TrapKind::Interrupt; }));
    CHECK(warns_of(run, "signal handler"));
}

TEST_CASE("generated code is recorded, and named in a warning") {
    const Captured run = capture_mishap("generated");
    CHECK(bool{run.addresses == single_step_mishap("generated")});
    CHECK(warns_of(run, "generated code"));
    CHECK_FALSE(warns_of(run, "signal handler"));
}

TEST_CASE("the work of a child or a thread leaves no mark on the first task") {
    const std::string name = GENERATE("fork", "thread");
    const Captured idle = capture_mishap(name, "0000000");
    const Captured busy = capture_mishap(name, "3000000");
    CHECK(bool{idle.addresses == busy.addresses});
    CHECK(busy.result.warnings.empty());
    CHECK(busy.result.instructions > idle.result.instructions + 3'000'000);
}

TEST_CASE("SIGINT and SIGTERM give a cut recording and leave no QEMU") {
    const int signal = GENERATE(SIGINT, SIGTERM);
    const Captured run = capture_mishap("interrupt", std::to_string(signal));
    CHECK(run.result.end == CaptureEnd::Interrupted);
    CHECK(run.result.exit_status == 128 + signal);
    CHECK(run.traps.back().request.system_call == 129);
    CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("an interrupted sleep is recorded as long as it lasted, or else draws a warning") {
    const auto longest_sleep = [](const Captured& run) {
        Time longest;
        for (const auto& entry : run.traps) {
            longest = std::max(longest, entry.request.sleep);
        }
        return longest.count();
    };
    const Captured woken = capture_mishap("woken");
    CHECK(longest_sleep(woken) > 0);
    CHECK(longest_sleep(woken) < seconds(1000).count());
    CHECK_FALSE(warns_of(woken, "full length"));
    const Captured unaware = capture_mishap("woken_unaware");
    CHECK(longest_sleep(unaware) == KernelRequest::longest_sleep.count());
    CHECK(warns_of(unaware, "full length"));
}

TEST_CASE("the sleep that passes the limit is the last thing that a program does") {
    const Captured run = capture_all({.command = {workload("mishap"), "naps", "10"}, .max_sleep = microseconds(55)});
    CHECK(run.result.end == CaptureEnd::Limit);
    CHECK(run.out == "xxxxx");
    CHECK(run.traps.back().request.sleep.count() == microseconds(10).count());
}

}  // namespace
}  // namespace tracefab::test
