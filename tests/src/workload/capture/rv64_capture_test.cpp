// What sets RV64GC apart: two sizes of instruction, and system calls that do not retire.
#include <algorithm>
#include <csignal>

#include "src/workload/capture/captured.hpp"
#include "src/workload/capture/tree_replay.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

/// With `words` as in "mishap abort". Requires that the blocks agree with the images.
struct Rv64Run : Captured {
    explicit Rv64Run(const std::string& words, std::optional<std::uint64_t> limit = {}) {
        const std::size_t space = words.find(' ');
        command = {workload("rv64/" + words.substr(0, space))};
        if (space != std::string::npos) {
            command.push_back(words.substr(space + 1));
        }
        Captured::operator=(capture_all({.command = command, .max_instructions = limit}));
        CHECK(std::all_of(blocks.begin(), blocks.end(),
                          [this](const Block& block) { return agrees_with_images(block, mappings); }));
    }

    std::vector<std::string> command;
};

TEST_CASE("an RV64 replay equals QEMU's single-step log less the ecalls") {
    const std::string words = GENERATE("sort 2", "hello", "hello_fixed", "late_library", "mishap environment",
                                       "mishap odd_layouts", "mishap odd_system_calls");
    CAPTURE(words);
    const Rv64Run run(words);
    CHECK(bool{run.addresses == single_step_less_ecalls(run.command)});
    CHECK(run.result.warnings.empty());
    CHECK(run.result.end == CaptureEnd::Exited);
    for (const auto& entry : run.traps) {
        CHECK(entry.trap.kind == TrapKind::SystemCall);
        CHECK(instruction_at(run.mappings, entry.trap.return_address).value().system_call);
    }
}

TEST_CASE("every ecall is a trap, even after another or a branch, or when QEMU reports none") {
    const Rv64Run run("mishap odd_system_calls");
    CHECK(run.addresses.size() + run.traps.size() == single_step(run.command).size());
    std::vector<std::uint32_t> calls;
    for (const auto& entry : std::span(run.traps).last(5)) {
        calls.push_back(entry.request.system_call);
    }
    CHECK(calls == std::vector<std::uint32_t>{172, 172, 172, 259, 94});
}

TEST_CASE("an RV64 fault or breakpoint does not retire") {
    const auto [name, kind, status] = GENERATE(table<std::string, TrapKind, int>({
        {"data_fault", TrapKind::DataFault, 128 + SIGSEGV},
        {"undefined", TrapKind::Undefined, 128 + SIGILL},
        {"breakpoint", TrapKind::Undefined, 128 + SIGTRAP},
        {"handled_fault", TrapKind::DataFault, 0},
        {"handled_undefined", TrapKind::Undefined, 0},
        {"handled_breakpoint", TrapKind::Undefined, 0},
    }));
    CAPTURE(name);
    const Rv64Run run("mishap " + name);
    const auto fault = std::find_if(run.traps.begin(), run.traps.end(),
                                    [](const auto& entry) { return entry.trap.kind != TrapKind::SystemCall; });
    REQUIRE(fault != run.traps.end());
    CHECK(fault->trap.kind == kind);
    std::vector<Address> started = single_step_less_ecalls(run.command);
    CHECK(std::erase(started, fault->trap.return_address) == 1);
    CHECK(bool{run.addresses == started});
    CHECK(run.result.exit_status == status);
}

TEST_CASE("an RV64 signal handler returns through a trampoline that has an image") {
    const Rv64Run run("mishap handled_signal");
    CHECK(bool{run.addresses == single_step_less_ecalls(run.command)});
    CHECK(run.mappings.back().path == "/[sigreturn]");
    const Rv64Run timed("mishap timer");
    CHECK(std::any_of(timed.traps.begin(), timed.traps.end(),
                      [](const auto& entry) { return entry.trap.kind == TrapKind::Interrupt; }));
}

TEST_CASE("a limit counts only the RV64 instructions that retire") {
    const std::vector<Address> whole = single_step_less_ecalls({workload("rv64/sleep"), "0"});
    const std::size_t all = whole.size();
    for (const std::size_t limit : std::vector<std::size_t>{1, 2, 1000, 1001, all - 1, all}) {
        CAPTURE(limit);
        const Rv64Run run("sleep 0", limit);
        CHECK(bool{run.addresses == std::vector(whole.data(), whole.data() + limit)});
        CHECK(run.result.end == (limit < all ? CaptureEnd::Limit : CaptureEnd::Exited));
    }
}

}  // namespace
}  // namespace tracefab::test
