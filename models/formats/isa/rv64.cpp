#include "tracefab/formats/isa/rv64.hpp"

#include <stdexcept>

#include "tracefab/formats/isa/immediate.hpp"
#include "tracefab/formats/isa/rv64_encoding.hpp"

namespace tracefab::rv64 {
namespace {

using namespace encoding;

constexpr std::uint32_t addi = op_imm;
constexpr std::uint32_t bne = op_branch | funct3.of(1);
constexpr std::uint32_t csrrw = op_system | funct3.of(1);
constexpr std::uint32_t ecall = op_system;
constexpr std::uint32_t sret = 0x10200073;
constexpr std::uint32_t mret = 0x30200073;
constexpr std::uint32_t wfi = 0x10500073;
constexpr std::uint32_t scontext = 0x5A8;

constexpr unsigned zero = 0;
constexpr unsigned ra = 1;
constexpr unsigned t0 = 5;
constexpr unsigned t1 = 6;
constexpr unsigned a0 = 10;
constexpr unsigned a7 = 17;
constexpr unsigned argument_registers = 8;

constexpr Immediate b_offset = signed_immediate(1, {{8, 4}, {25, 6}, {7}, {31}});
constexpr Immediate j_offset = signed_immediate(1, {{21, 10}, {20}, {12, 8}, {31}});
constexpr Immediate cb_offset = signed_immediate(1, {{3, 2}, {10, 2}, {2}, {5, 2}, {12}});
constexpr Immediate cj_offset = signed_immediate(1, {{3, 3}, {11}, {2}, {7}, {6}, {9, 2}, {8}, {12}});

constexpr bool is_link(unsigned number) {
    return number == ra || number == t0;
}

constexpr BranchKind kind_of_jalr(unsigned written, unsigned read) {
    if (is_link(written)) {
        return is_link(read) && read != written ? BranchKind::Swap : BranchKind::IndirectCall;
    }
    return is_link(read) ? BranchKind::Return : BranchKind::IndirectJump;
}

Instruction classify_compressed(std::uint32_t opcode, Address address) {
    Instruction instruction{.size = Block::short_size};
    switch (opcode & mask_of(c_quadrant, c_funct3)) {
        case c_j:
            instruction.branch = BranchKind::Jump;
            instruction.target = address + cj_offset.get(opcode);
            break;
        case c_beqz:
        case c_bnez:
            instruction.branch = BranchKind::Conditional;
            instruction.target = address + cb_offset.get(opcode);
            break;
        case c_jr_jalr:
            if (c_rs2.get(opcode) == zero && c_rd_rs1.get(opcode) != zero) {
                instruction.branch = kind_of_jalr(c_adds_or_links.is_set(opcode) ? ra : zero, c_rd_rs1.get(opcode));
            }
            break;
        default: break;
    }
    return instruction;
}

constexpr std::uint32_t jalr(unsigned written, unsigned read) {
    return op_jalr | rd.of(written) | rs1.of(read);
}

std::uint32_t jump_and_link(unsigned written, std::int64_t distance) {
    const std::optional<std::uint32_t> offset = j_offset.of(distance);
    return offset ? op_jal | rd.of(written) | *offset : jalr(written, t1);
}

std::uint32_t conditional_branch(std::int64_t distance) {
    const std::optional<std::uint32_t> offset = b_offset.of(distance);
    if (!offset) {
        throw std::out_of_range("a branch cannot reach its target");
    }
    return bne | rs1.of(a0) | rs2.of(a7) | *offset;
}

/// Three in five add to a register in place, and so have a short form: about the share in compiled code.
std::uint32_t arithmetic(std::uint64_t variety) {
    const std::uint64_t source = variety + (variety % 5 % 2);
    return addi | rd.of(a0 + variety % argument_registers) | rs1.of(a0 + source % argument_registers) |
           imm12.of(variety % 31 + 1);
}

}  // namespace

Instruction classify(std::uint32_t opcode, Address address) {
    if (size_of(static_cast<std::uint16_t>(opcode)) == Block::short_size) {
        return classify_compressed(opcode, address);
    }
    switch (major_opcode.get(opcode)) {
        case op_branch: return {BranchKind::Conditional, address + b_offset.get(opcode)};
        case op_jal:
            return {is_link(rd.get(opcode)) ? BranchKind::Call : BranchKind::Jump, address + j_offset.get(opcode)};
        case op_jalr: return {.branch = kind_of_jalr(rd.get(opcode), rs1.get(opcode))};
        case op_system:
            return {.branch = opcode == sret || opcode == mret ? BranchKind::TrapReturn : BranchKind::None,
                    .system_call = opcode == ecall};
        default: return {};
    }
}

std::uint32_t encode(Operation operation, std::int64_t operand) {
    switch (operation) {
        case Operation::Plain: return arithmetic(operand);
        case Operation::Jump: return jump_and_link(zero, operand);
        case Operation::Conditional: return conditional_branch(operand);
        case Operation::Call: return jump_and_link(ra, operand);
        case Operation::Barrier:  // No fence shows in a trace, but an indirect jump to the next instruction does.
        case Operation::IndirectJump: return jalr(zero, t1);
        case Operation::IndirectCall: return jalr(ra, t1);
        case Operation::Return: return jalr(zero, ra);
        case Operation::TrapReturn: return sret;
        case Operation::ChooseSystemCall: return addi | rd.of(a7) | rs1.of(zero) | imm12.of(operand);
        case Operation::SystemCall: return ecall;
        case Operation::WriteContextId: return csrrw | csr.of(scontext) | rs1.of(a0);
        case Operation::WaitForInterrupt: return wfi;
    }
    throw std::invalid_argument("no such operation");
}

std::optional<std::uint16_t> shorten(std::uint32_t opcode) {
    const unsigned written = rd.get(opcode);
    const unsigned read = rs1.get(opcode);
    if (opcode == jalr(zero, read) || opcode == jalr(ra, read)) {
        return c_jr_jalr | c_adds_or_links.when(written == ra) | c_rd_rs1.of(read);
    }
    const unsigned small = c_imm5.get(c_imm5.of(imm12.get(opcode)));
    if (opcode == (addi | rd.of(read) | rs1.of(read) | imm12.of(small))) {
        return c_addi | c_rd_rs1.of(read) | c_imm5.of(small);
    }
    return std::nullopt;
}

}  // namespace tracefab::rv64
