#include "tracefab/formats/isa/aarch64.hpp"

#include <array>
#include <stdexcept>

#include "tracefab/formats/isa/aarch64_encoding.hpp"
#include "tracefab/formats/isa/immediate.hpp"

namespace tracefab::aarch64 {
namespace {

using namespace encoding;

constexpr Field imm26{0, 26};
constexpr Field imm19{5, 19};
constexpr Field imm14{5, 14};
constexpr Field condition{0, 4};
constexpr Field barrier_option{8, 4};
constexpr Field tested_bit_low{19, 5};
constexpr Field on_nonzero{24};
constexpr Field uses_key_b{10};
constexpr Field has_modifier{24};
constexpr Field waits_for_interrupt{5};

struct Encoding {
    std::uint32_t fixed_bits;
    std::uint32_t operands;
    BranchKind branch = BranchKind::None;
    std::optional<Field> offset{};  ///< Signed, in instructions.
    std::uint8_t level = 0;

    constexpr bool matches(std::uint32_t opcode) const { return (opcode & ~operands) == fixed_bits; }
};

constexpr Encoding of_armv9(Encoding encoding) {
    encoding.level = &armv9_0 - levels.data();
    return encoding;
}

constexpr Encoding b{0x14000000, imm26.mask(), BranchKind::Jump, imm26};
constexpr Encoding bl{0x94000000, imm26.mask(), BranchKind::Call, imm26};
constexpr Encoding b_cond{0x54000000, mask_of(imm19, condition), BranchKind::Conditional, imm19};
constexpr Encoding bc_cond = of_armv9({0x54000010, b_cond.operands, BranchKind::Conditional, imm19});
constexpr Encoding cbz_cbnz{0x34000000, mask_of(is_64_bit, on_nonzero, imm19, rt), BranchKind::Conditional, imm19};
constexpr Encoding tbz_tbnz{0x36000000, mask_of(is_64_bit, on_nonzero, tested_bit_low, imm14, rt),
                            BranchKind::Conditional, imm14};
constexpr Encoding br{0xD61F0000, rn.mask(), BranchKind::IndirectJump};
constexpr Encoding blr{0xD63F0000, rn.mask(), BranchKind::IndirectCall};
constexpr Encoding ret{0xD65F0000, rn.mask(), BranchKind::Return};
constexpr Encoding eret{0xD69F03E0, 0, BranchKind::TrapReturn};
constexpr Encoding bra = of_armv9({0xD61F0800, mask_of(has_modifier, uses_key_b, rn, rt), BranchKind::IndirectJump});
constexpr Encoding blra = of_armv9({0xD63F0800, mask_of(has_modifier, uses_key_b, rn, rt), BranchKind::IndirectCall});
constexpr Encoding reta = of_armv9({0xD65F0BFF, uses_key_b.mask(), BranchKind::Return});
constexpr Encoding ereta = of_armv9({0xD69F0BFF, uses_key_b.mask(), BranchKind::TrapReturn});
constexpr Encoding wfe_wfi{0xD503205F, waits_for_interrupt.mask(), BranchKind::Wait};
constexpr Encoding wfet_wfit = of_armv9({0xD5031000, mask_of(waits_for_interrupt, rt), BranchKind::Wait});
// It is no wait, but like one it falls through and only an ETE reports it.
constexpr Encoding tstart = of_armv9({0xD5233060, rt.mask(), BranchKind::Wait});
constexpr Encoding isb{0xD50330DF, barrier_option.mask(), BranchKind::Barrier};
constexpr Encoding svc{0xD4000001, imm16.mask()};

constexpr std::uint32_t add_immediate = 0x91000000;
constexpr std::uint32_t subs_immediate = 0xF1000000;
constexpr std::uint32_t movz = 0xD2800000;

constexpr unsigned argument_registers = 8;
constexpr unsigned system_call_register = 8;
constexpr unsigned scratch_register = 16;
constexpr unsigned link_register = 30;
constexpr unsigned not_equal = 1;
constexpr unsigned full_system = 15;

constexpr std::array waypoints{b,    bl,  b_cond, bc_cond, cbz_cbnz, tbz_tbnz, br,      blr,       ret,
                               eret, bra, blra,   reta,    ereta,    isb,      wfe_wfi, wfet_wfit, tstart};

/// In bytes, from a field that counts instructions.
constexpr Immediate distance_in(Field field) {
    return signed_immediate(2, {field});
}

std::uint32_t with_offset(const Encoding& encoding, Field field, std::int64_t distance) {
    const std::optional<std::uint32_t> offset = distance_in(field).of(distance);
    if (!offset) {
        throw std::out_of_range("a branch cannot reach its target");
    }
    return encoding.fixed_bits | *offset;
}

std::uint32_t arithmetic(std::uint64_t variety) {
    return (variety % 3 == 0 ? subs_immediate : add_immediate) | rd.of(variety % argument_registers) |
           rn.of(variety / argument_registers % argument_registers) | imm12.of(variety % 61 + 1);
}

}  // namespace

Instruction classify(std::uint32_t opcode, Address address) {
    for (const Encoding& encoding : waypoints) {
        if (!encoding.matches(opcode)) {
            continue;
        }
        Instruction instruction{.branch = encoding.branch, .level = encoding.level};
        if (encoding.offset) {
            instruction.target = address + distance_in(*encoding.offset).get(opcode);
        } else if (falls_through(encoding.branch)) {
            instruction.target = address + Block::full_size;
        }
        return instruction;
    }
    return {.system_call = svc.matches(opcode)};
}

std::uint32_t encode(Operation operation, std::int64_t operand) {
    switch (operation) {
        case Operation::Plain: return arithmetic(operand);
        case Operation::Jump: return with_offset(b, imm26, operand);
        case Operation::Conditional: return with_offset(b_cond, imm19, operand) | condition.of(not_equal);
        case Operation::Call: return with_offset(bl, imm26, operand);
        case Operation::IndirectJump: return br.fixed_bits | rn.of(scratch_register);
        case Operation::IndirectCall: return blr.fixed_bits | rn.of(scratch_register);
        case Operation::Return: return ret.fixed_bits | rn.of(link_register);
        case Operation::TrapReturn: return eret.fixed_bits;
        case Operation::Barrier: return isb.fixed_bits | barrier_option.of(full_system);
        case Operation::ChooseSystemCall: return movz | imm16.of(operand) | rd.of(system_call_register);
        case Operation::SystemCall: return svc.fixed_bits;
        case Operation::WriteContextId: return msr_contextidr_el1;
        case Operation::WaitForInterrupt: return wfe_wfi.fixed_bits | waits_for_interrupt.mask();
    }
    throw std::invalid_argument("no such operation");
}

}  // namespace tracefab::aarch64
