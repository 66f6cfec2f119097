#include "workload/stacks/call_stack.hpp"

#include "files/elf/writer.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"
#include "workload/signal_trampoline.hpp"

namespace tracefab::test {
namespace {

/// A task in a program of five functions. Each step is one instruction, and its code does not matter.
class Walk {
public:
    static constexpr std::uint64_t function_size = 0x100;
    static constexpr Address main{0x40'0000};
    static constexpr Address outer = main + function_size;
    static constexpr Address inner = outer + function_size;
    static constexpr Address handler = inner + function_size;
    static constexpr Address other = handler + function_size;
    static constexpr Address stub = other + function_size;  ///< It has no symbol.
    static constexpr Address trampoline{0x70'0000};

    explicit Walk(const Isa& isa = aarch64::isa, bool has_symbols = true) : isa_(isa) {
        ElfProgram program{.machine = isa.elf_machine, .start = main, .entry = main, .code = Bytes(6 * function_size)};
        for (Address start = main; has_symbols && start != stub; start = start + function_size) {
            program.symbols.push_back({"function", start, function_size});
        }
        space_.map(elf_image(program, "/program"));
        Bytes opcodes;
        for (const std::uint32_t opcode : isa.signal_trampoline.opcodes) {
            put_le(opcodes, opcode);
        }
        space_.map(signal_trampoline_mapping(isa, trampoline, opcodes));
    }

    /// Gives the address after the branch, which must be one that the stack can follow.
    Address branch(BranchKind kind, Address target) {
        const Address after = pc_ + Block::full_size;
        REQUIRE(try_branch(kind, target));
        return after;
    }
    bool try_branch(BranchKind kind, Address target) {
        const Block block{.start = std::exchange(pc_, target), .next = target, .count = 1, .branch = kind};
        return stack_.follow(block, code());
    }
    Address call(Address target) { return branch(BranchKind::Call, target); }
    void step() { branch(BranchKind::None, pc_ + Block::full_size); }
    /// Gives the trap's return address.
    Address trap(TrapKind kind) {
        stack_.trap({kind, pc_}, code());
        return pc_;
    }
    void go_on_at(Address address) { stack_.go_on_at(pc_ = address, code()); }
    void return_from_handler() {
        branch(BranchKind::Return, trampoline);
        step();
        if (isa_.system_call_retires) {
            step();
        }
        trap(TrapKind::SystemCall);
    }

    bool may_return_to(Address address) { return stack_.may_return_to(address, code()); }
    const CallStack& stack() const { return stack_; }
    /// Innermost first.
    std::vector<Address> returns() const { return stack_.innermost(SIZE_MAX); }

private:
    TaskCode code() { return {isa_, space_, symbols_}; }

    const Isa& isa_;
    AddressSpace space_;
    Symbols symbols_;
    CallStack stack_;
    Address pc_ = main;
};

TEST_CASE("a call stack holds the return address of each open call") {
    Walk task;
    const Address in_main = task.call(Walk::outer);
    const Address in_outer = task.branch(BranchKind::IndirectCall, Walk::inner);
    CHECK(task.returns() == std::vector{in_outer, in_main});
    CHECK(task.stack().innermost(1) == std::vector{in_outer});
    task.branch(BranchKind::Return, in_outer);
    CHECK(task.returns() == std::vector{in_main});
    task.branch(BranchKind::Return, in_main);
    CHECK(task.returns().empty());
}

TEST_CASE("tail calls, PLT stubs and reading the PC leave no frame") {
    Walk task;
    const Address in_main = task.call(Walk::stub);
    task.branch(BranchKind::IndirectJump, Walk::outer);
    task.call(Walk::outer + Block::full_size);
    task.branch(BranchKind::Jump, Walk::inner);
    task.branch(BranchKind::IndirectJump, Walk::main);
    CHECK(task.returns() == std::vector{in_main});
}

TEST_CASE("longjmp unwinds to the run of a recursive function that called setjmp") {
    const BranchKind leap = GENERATE(BranchKind::Return, BranchKind::IndirectJump);
    const bool has_symbols = GENERATE(true, false);
    Walk task(aarch64::isa, has_symbols);
    const Address in_main = task.call(Walk::outer);
    const Address in_first_run = task.call(Walk::outer);
    task.step();
    const Address after_setjmp = task.call(Walk::other);
    task.branch(BranchKind::Return, after_setjmp);
    task.call(Walk::outer);
    task.call(Walk::inner);
    task.branch(leap, after_setjmp);
    CHECK(task.returns() == std::vector{in_first_run, in_main});
    CHECK(task.may_return_to(after_setjmp));
    task.branch(BranchKind::Return, in_first_run);
    CHECK(!task.may_return_to(after_setjmp));
    CHECK(task.may_return_to(Walk::trampoline));
}

TEST_CASE("a jump table that leads behind an outer run's call unwinds nothing") {
    Walk task(aarch64::isa, GENERATE(true, false));
    const Address in_main = task.call(Walk::stub);
    task.branch(BranchKind::IndirectJump, Walk::outer);
    task.step();
    const Address in_outer = task.call(Walk::outer);
    task.branch(BranchKind::IndirectJump, in_outer);
    CHECK(task.returns() == std::vector{in_outer, in_main});
}

TEST_CASE("an exception unwinds to the innermost frame of the function that catches it") {
    Walk task;
    const Address in_main = task.call(Walk::outer);
    for (int round = 0; round < 2; ++round) {
        task.call(Walk::inner);
        task.call(Walk::other);
        task.branch(BranchKind::Return, Walk::outer + 0x80);
        CHECK(task.returns() == std::vector{in_main});
    }
}

TEST_CASE("a return into a function that has no frame is reported, and keeps the frames") {
    Walk task;
    const Address in_main = task.call(Walk::outer);
    const Address in_outer = task.call(Walk::inner);
    task.branch(BranchKind::Return, in_outer);
    task.branch(BranchKind::Return, in_main);
    const Address later = task.call(Walk::other);
    CHECK(!task.try_branch(BranchKind::Return, in_outer));
    CHECK(task.returns() == std::vector{later});
}

TEST_CASE("a signal handler runs above what it interrupted, until sigreturn") {
    Walk task(*GENERATE(&aarch64::isa, &rv64::isa));
    const Address in_main = task.call(Walk::outer);
    const Address interrupted = task.trap(TrapKind::Interrupt);
    task.go_on_at(Walk::handler);
    CHECK(task.returns() == std::vector{interrupted, in_main});
    CHECK(task.stack().frames().back().place() == Walk::outer);
    task.return_from_handler();
    CHECK(task.stack().is_in_sigreturn());

    SECTION("and so does one that was pending") {
        task.go_on_at(Walk::other);
        CHECK(task.returns() == std::vector{interrupted, in_main});
        task.return_from_handler();
    }
    task.go_on_at(interrupted);
    CHECK(task.returns() == std::vector{in_main});
}

TEST_CASE("a system call that returns or restarts is no signal") {
    Walk task(rv64::isa);
    task.step();
    const Address call = task.trap(TrapKind::SystemCall);
    CHECK(!task.stack().expects(Walk::handler));
    task.go_on_at(call + GENERATE(0U, 4U));
    CHECK(task.returns().empty());
}

TEST_CASE("a return from a trap ends the handler of code that handles its own") {
    Walk task;
    const Address in_main = task.call(Walk::outer);
    const Address interrupted = task.trap(TrapKind::Interrupt);
    task.go_on_at(Walk::handler);
    task.branch(BranchKind::TrapReturn, interrupted);
    CHECK(task.returns() == std::vector{in_main});
}

TEST_CASE("co-routines that swap do not pile up frames") {
    Walk task(rv64::isa);
    Address suspended = Walk::outer;
    for (int swap = 0; swap < 5; ++swap) {
        suspended = task.branch(BranchKind::Swap, suspended);
        CHECK(task.returns() == std::vector{suspended});
    }
}

TEST_CASE("a call stack 100,000 deep unwinds in one leap") {
    Walk task;
    const Address in_main = task.call(Walk::outer);
    task.call(Walk::inner);
    while (task.stack().frames().size() < 100'000 && task.try_branch(BranchKind::Call, Walk::inner)) {
    }
    CHECK(task.returns().size() == 100'000);
    task.branch(BranchKind::IndirectJump, Walk::outer + 0x80);
    CHECK(task.returns() == std::vector{in_main});
}

}  // namespace
}  // namespace tracefab::test
