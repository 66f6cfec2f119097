#include "tracefab/formats/isa/rv64.hpp"

#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab {
namespace {

constexpr Address rv64_address{0x1'0000'0000};

/// The GNU assembler says what the opcode is. Ones follow a compressed instruction.
Instruction classify_rv64(const std::string& line) {
    const test::ScratchDir scratch;
    test::write_file(scratch / "a.s", (line.starts_with("c.") ? "" : ".option norvc\n") + line + "\n.half 0xFFFF\n");
    const test::CommandResult result = test::shell("cd " + test::quoted_word(scratch.path()) +
                                                   " && riscv64-linux-gnu-as -march=rv64gc -mno-relax a.s -o a.o"
                                                   " && riscv64-linux-gnu-objcopy -O binary a.o a.bin");
    REQUIRE(result.err.empty());
    std::uint32_t opcode = 0;
    std::memcpy(&opcode, test::read_file(scratch / "a.bin").data(), sizeof(opcode));
    return rv64::classify(opcode, rv64_address);
}

std::uint8_t size_by_mnemonic(const std::string& line) {
    return line.starts_with("c.") ? 2 : 4;
}

TEST_CASE("direct RV64 branches have their kind, target and size, to the ends of their range") {
    const auto [line, kind, offset] = GENERATE(table<std::string, BranchKind, std::int64_t>({
        {"jal zero, .", BranchKind::Jump, 0},
        {"jal t1, . + 0xFFFFE", BranchKind::Jump, 0xFFFFE},
        {"jal ra, . - 0x100000", BranchKind::Call, -0x100000},
        {"jal t0, . + 0x800", BranchKind::Call, 0x800},
        {"beq a0, a1, . - 0x1000", BranchKind::Conditional, -0x1000},
        {"bgeu t6, t6, . + 0xFFE", BranchKind::Conditional, 0xFFE},
        {"c.j . - 0x800", BranchKind::Jump, -0x800},
        {"c.j . + 0x7FE", BranchKind::Jump, 0x7FE},
        {"c.beqz a5, . - 0x100", BranchKind::Conditional, -0x100},
        {"c.bnez s0, . + 0xFE", BranchKind::Conditional, 0xFE},
    }));
    CAPTURE(line);
    CHECK(classify_rv64(line) == Instruction{.branch = kind,
                                             .target = rv64_address + static_cast<std::uint64_t>(offset),
                                             .size = size_by_mnemonic(line)});
}

TEST_CASE("other RV64 instructions have no target, and the kind of their itype") {
    const auto [line, kind] = GENERATE(table<std::string, BranchKind>({
        {"jalr ra, 8(a5)", BranchKind::IndirectCall},
        {"jalr ra, 0(ra)", BranchKind::IndirectCall},
        {"jalr t0, 0(t0)", BranchKind::IndirectCall},
        {"jalr zero, 0(a5)", BranchKind::IndirectJump},
        {"jalr t1, 0(t3)", BranchKind::IndirectJump},
        {"jalr ra, 0(t0)", BranchKind::Swap},
        {"jalr t0, 0(ra)", BranchKind::Swap},
        {"jalr zero, 0(ra)", BranchKind::Return},
        {"jalr a0, -4(t0)", BranchKind::Return},
        {"c.jr a5", BranchKind::IndirectJump},
        {"c.jr ra", BranchKind::Return},
        {"c.jr t0", BranchKind::Return},
        {"c.jalr ra", BranchKind::IndirectCall},
        {"c.jalr t0", BranchKind::Swap},
        {"sret", BranchKind::TrapReturn},
        {"mret", BranchKind::TrapReturn},
        {"c.addiw a0, 1", BranchKind::None},  // RV32 has C.JAL here.
        {"c.mv ra, a0", BranchKind::None},
        {"c.add ra, a0", BranchKind::None},
        {"c.ebreak", BranchKind::None},
        {"ebreak", BranchKind::None},
        {"fence.i", BranchKind::None},
        {"wfi", BranchKind::None},
    }));
    CAPTURE(line);
    CHECK(classify_rv64(line) == Instruction{.branch = kind, .size = size_by_mnemonic(line)});
}

TEST_CASE("ECALL is a system call and no branch") {
    CHECK(classify_rv64("ecall") == Instruction{.system_call = true});
}

TEST_CASE("every instruction of RV64 glibc's loader is what objdump says") {
    const std::map<std::string, BranchKind> kinds{
        {"j", BranchKind::Jump},           {"jal", BranchKind::Call},          {"ret", BranchKind::Return},
        {"jr", BranchKind::IndirectJump},  {"jalr", BranchKind::IndirectCall}, {"beq", BranchKind::Conditional},
        {"bne", BranchKind::Conditional},  {"blt", BranchKind::Conditional},   {"bge", BranchKind::Conditional},
        {"bltu", BranchKind::Conditional}, {"bgeu", BranchKind::Conditional},  {"beqz", BranchKind::Conditional},
        {"bnez", BranchKind::Conditional}, {"bltz", BranchKind::Conditional},  {"bgez", BranchKind::Conditional},
        {"blez", BranchKind::Conditional}, {"bgtz", BranchKind::Conditional}};
    // Each line: address, opcode, mnemonic, operands.
    std::istringstream lines(
        test::shell("riscv64-linux-gnu-objdump -d -j .text /usr/riscv64-linux-gnu/lib/ld-linux-*.so.1 | "
                    "awk '/^ +[0-9a-f]+:/ && NF > 2 { print $1, $2, $3, $4 \".\" }'")
            .out);
    std::set<std::pair<BranchKind, unsigned>> seen;
    std::vector<std::string> wrong;
    for (std::string place, opcode, mnemonic, operands; lines >> place >> opcode >> mnemonic >> operands;) {
        Instruction expected{.system_call = mnemonic == "ecall", .size = static_cast<std::uint8_t>(opcode.size() / 2)};
        if (const auto kind = kinds.find(mnemonic); kind != kinds.end()) {
            expected.branch = mnemonic == "jr" && operands == "t0." ? BranchKind::Return : kind->second;
            if (mnemonic != "ret" && mnemonic != "jr" && mnemonic != "jalr") {
                expected.target = Address{std::stoull(operands.substr(operands.rfind(',') + 1), nullptr, 16)};
            }
        }
        seen.emplace(expected.branch, expected.size);
        const auto bits = static_cast<std::uint32_t>(std::stoul(opcode, nullptr, 16));
        if (rv64::classify(bits, Address{std::stoull(place, nullptr, 16)}) != expected) {
            wrong.push_back(place + mnemonic);
        }
    }
    CHECK(seen.size() >= 10);
    CAPTURE(wrong);
    CHECK(wrong.empty());
}

}  // namespace
}  // namespace tracefab
