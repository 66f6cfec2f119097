#include "tracefab/formats/isa/aarch64.hpp"

#include <cstring>

#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab {
namespace {

constexpr Address instruction_address{0x1'0000'0000};

/// The GNU assembler says what the opcode is.
Instruction classify_assembly(const std::string& line) {
    const test::ScratchDir scratch;
    test::write_file(scratch / "a.s", line + "\n");
    const test::CommandResult result =
        test::shell("cd " + test::quoted_word(scratch.path()) +
                    " && aarch64-linux-gnu-as a.s -o a.o && aarch64-linux-gnu-objcopy -O binary a.o a.bin");
    REQUIRE(result.err.empty());
    std::uint32_t opcode = 0;
    std::memcpy(&opcode, test::read_file(scratch / "a.bin").data(), sizeof(opcode));
    return aarch64::classify(opcode, instruction_address);
}

/// Those that the assembler takes only for a later architecture count as Armv9's.
std::uint8_t level_of(const std::string& line) {
    return line.starts_with(".arch") ? 2 : 0;
}

TEST_CASE("direct A64 branches have their kind and target, to the ends of their range") {
    const auto [line, kind, offset] = GENERATE(table<std::string, BranchKind, std::int64_t>({
        {"b .", BranchKind::Jump, 0},
        {"b . + 0x7FFFFFC", BranchKind::Jump, 0x7FFFFFC},
        {"bl . - 0x8000000", BranchKind::Call, -0x8000000},
        {"b.le . - 0x100000", BranchKind::Conditional, -0x100000},
        {"cbz w0, . + 0xFFFFC", BranchKind::Conditional, 0xFFFFC},
        {"cbnz x30, . - 4", BranchKind::Conditional, -4},
        {"tbz w1, #0, . - 0x8000", BranchKind::Conditional, -0x8000},
        {"tbnz x30, #63, . + 0x7FFC", BranchKind::Conditional, 0x7FFC},
        {"isb", BranchKind::Barrier, 4},
        {"isb #0", BranchKind::Barrier, 4},
        {"wfi", BranchKind::Wait, 4},
        {"wfe", BranchKind::Wait, 4},
        {".arch armv8.7-a; wfit x3", BranchKind::Wait, 4},
        {".arch armv8.8-a; bc.eq . - 8", BranchKind::Conditional, -8},
    }));
    CAPTURE(line);
    CHECK(classify_assembly(line) == Instruction{.branch = kind,
                                                 .target = instruction_address + static_cast<std::uint64_t>(offset),
                                                 .level = level_of(line)});
}

TEST_CASE("other A64 instructions have no target") {
    const auto [line, kind] = GENERATE(table<std::string, BranchKind>({
        {"br x17", BranchKind::IndirectJump},
        {"blr x30", BranchKind::IndirectCall},
        {"ret", BranchKind::Return},
        {"ret x1", BranchKind::Return},
        {"eret", BranchKind::TrapReturn},
        {"dsb sy", BranchKind::None},
        {"dmb ish", BranchKind::None},
        {".arch armv8.3-a; retaa", BranchKind::Return},
        {".arch armv8.3-a; braaz x1", BranchKind::IndirectJump},
        {".arch armv8.3-a; blrab x1, x2", BranchKind::IndirectCall},
        {".arch armv8.3-a; eretaa", BranchKind::TrapReturn},
        {"brk #0", BranchKind::None},
        {"hvc #0", BranchKind::None},
        {"adr x0, .", BranchKind::None},
    }));
    CAPTURE(line);
    CHECK(classify_assembly(line) == Instruction{.branch = kind, .level = level_of(line)});
}

TEST_CASE("SVC is a system call and no waypoint") {
    CHECK(classify_assembly("svc #0xFFFF") == Instruction{.system_call = true});
}

}  // namespace
}  // namespace tracefab
