#include <algorithm>
#include <stdexcept>

#include "src/workload/generate/disassembly.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab::test {
namespace {

std::uint64_t length_of(const Routine& routine) {
    std::uint64_t length = 0;
    for (const CpuEvent& event : routine) {
        length += std::holds_alternative<Block>(event) ? std::get<Block>(event).count : 0;
    }
    return length;
}

const Block& first_block(const Routine& routine) {
    return std::get<Block>(routine.front());
}

const Block& last_block(const Routine& routine) {
    return std::get<Block>(routine.back());
}

TEST_CASE("the AArch64 stand-in kernel has Linux's vectors, and writes CONTEXTIDR") {
    const StandInKernel kernel = make_stand_in_kernel(aarch64::isa);
    const Disassembly code(kernel.image);
    CHECK(code.symbol("_stext") == Address{0xFFFF800008010000});
    CHECK(code.symbol("vectors") == Address{0xFFFF800008010800});
    CHECK(first_block(kernel.trap_entry).start == code.symbol("vectors") + 0x400);
    CHECK(first_block(kernel.interrupt_entry).start == code.symbol("vectors") + 0x480);
    CHECK(first_block(kernel.idle_exit).start == code.symbol("vectors") + 0x280);
    const Block& barrier = last_block(kernel.switch_out);
    CHECK(code.last_of(barrier).mnemonic == "isb");
    CHECK(code.at(barrier.address_of(barrier.count - 2)).operands == "contextidr_el1, x0");
}

TEST_CASE("the RV64 stand-in kernel has one entry, and writes scontext") {
    const StandInKernel kernel = make_stand_in_kernel(rv64::isa);
    const Disassembly code(kernel.image);
    CHECK(code.symbol("_text") == Address{0xFFFFFFFF80000000});
    for (const Routine* entry : {&kernel.trap_entry, &kernel.interrupt_entry, &kernel.idle_exit}) {
        CHECK(first_block(*entry).start == code.symbol("handle_exception"));
    }
    CHECK(first_block(kernel.trap_entry).next == code.symbol("do_trap_ecall_u"));
    CHECK(first_block(kernel.interrupt_entry).next == code.symbol("do_irq"));
    const Block& barrier = last_block(kernel.switch_out);
    CHECK(code.last_of(barrier).mnemonic == "jr");
    CHECK(code.at(barrier.address_of(barrier.count - 2)).operands == "scontext,a0");
}

TEST_CASE("the stand-in kernel's routines follow its code, and join at the dispatcher") {
    const Isa& isa = *GENERATE(&aarch64::isa, &rv64::isa);
    const StandInKernel kernel = make_stand_in_kernel(isa);
    const Disassembly code(kernel.image);
    CHECK(kernel.image.path == "/vmlinux");
    CHECK(*kernel.image.file == *make_stand_in_kernel(isa).image.file);
    CHECK(code.symbol("_text") == kernel.image.start);
    CHECK(last_block(kernel.interrupt_entry).next == last_block(kernel.trap_entry).next);
    code.check(kernel.interrupt_entry);

    Routine all;
    for (const Routine* routine : {&kernel.trap_entry, &kernel.switch_out, &kernel.switch_in, &kernel.idle_entry,
                                   &kernel.idle_wait, &kernel.idle_exit, &kernel.user_return}) {
        all.insert(all.end(), routine->begin(), routine->end());
        if (routine != &kernel.idle_wait) {
            CHECK(last_block(*routine).branch != BranchKind::None);
            CHECK(length_of(*routine) >= 20);
            CHECK(length_of(*routine) < 100);
        }
    }
    code.check(all);

    CHECK(code.last_of(last_block(kernel.switch_out)).function == "__switch_to");
    CHECK(code.at(last_block(kernel.idle_entry).next).mnemonic == "wfi");
    CHECK(code.last_of(last_block(kernel.user_return)).mnemonic == (&isa == &rv64::isa ? "sret" : "eret"));

    const Address woken = std::get<Trap>(kernel.idle_wait.back()).return_address;
    CHECK(std::count_if(kernel.idle_exit.begin(), kernel.idle_exit.end(), [&](const CpuEvent& event) {
              return std::get<Block>(event).branch == BranchKind::TrapReturn && std::get<Block>(event).next == woken;
          }) == 1);
}

TEST_CASE("the stand-in tool's round follows its code, and leads to its own start") {
    const Isa& isa = *GENERATE(&aarch64::isa, &rv64::isa);
    const StandInTool tool = make_stand_in_tool(isa);
    Disassembly(tool.image).check(tool.round);
    CHECK(tool.image.path == "/usr/bin/perf");
    CHECK(std::get<Trap>(tool.round.back()).kind == TrapKind::SystemCall);
    CHECK(isa.resume_address(std::get<Trap>(tool.round.back())) == first_block(tool.round).start);
    CHECK(length_of(tool.round) > 900);
    CHECK(length_of(tool.round) < 1100);
}

TEST_CASE("a branch that cannot reach its target is not encoded") {
    constexpr std::int64_t reach = 1 << 20;
    CHECK_NOTHROW(aarch64::encode(Operation::Conditional, -reach));
    CHECK_NOTHROW(aarch64::encode(Operation::Conditional, reach - 4));
    CHECK_THROWS_AS(aarch64::encode(Operation::Conditional, reach), std::out_of_range);
    CHECK_NOTHROW(rv64::encode(Operation::Conditional, -4096));
    CHECK_THROWS_AS(rv64::encode(Operation::Conditional, 4096), std::out_of_range);
    CHECK(rv64::classify(rv64::encode(Operation::Jump, reach - 2), {}).target == Address{reach - 2});
    CHECK(rv64::classify(rv64::encode(Operation::Jump, reach), {}).branch == BranchKind::IndirectJump);
}

}  // namespace
}  // namespace tracefab::test
