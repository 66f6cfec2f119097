#include "tracefab/formats/isa/aarch64.hpp"

#include <array>

#include "tracefab/formats/field.hpp"

namespace tracefab::aarch64 {
namespace {

constexpr Field imm26{0, 26};
constexpr Field imm19{5, 19};
constexpr Field imm16{5, 16};
constexpr Field imm14{5, 14};
constexpr Field condition{0, 4};
constexpr Field tested_register{0, 5};
constexpr Field target_register{5, 5};
constexpr Field barrier_option{8, 4};
constexpr Field tested_bit_low{19, 5};
constexpr Field on_nonzero{24};
constexpr Field upper_half{31};

struct Encoding {
    std::uint32_t fixed_bits;
    std::uint32_t operands;
    BranchKind branch = BranchKind::None;
    std::optional<Field> offset{};  ///< Signed, in instructions.

    constexpr bool matches(std::uint32_t opcode) const { return (opcode & ~operands) == fixed_bits; }
};

constexpr Encoding b{0x14000000, imm26.mask(), BranchKind::Jump, imm26};
constexpr Encoding bl{0x94000000, imm26.mask(), BranchKind::Call, imm26};
constexpr Encoding b_cond{0x54000000, mask_of(imm19, condition), BranchKind::Conditional, imm19};
constexpr Encoding cbz_cbnz{0x34000000, mask_of(upper_half, on_nonzero, imm19, tested_register),
                            BranchKind::Conditional, imm19};
constexpr Encoding tbz_tbnz{0x36000000, mask_of(upper_half, on_nonzero, tested_bit_low, imm14, tested_register),
                            BranchKind::Conditional, imm14};
constexpr Encoding br{0xD61F0000, target_register.mask(), BranchKind::IndirectJump};
constexpr Encoding blr{0xD63F0000, target_register.mask(), BranchKind::IndirectCall};
constexpr Encoding ret{0xD65F0000, target_register.mask(), BranchKind::Return};
constexpr Encoding eret{0xD69F03E0, 0, BranchKind::TrapReturn};
constexpr Encoding isb{0xD50330DF, barrier_option.mask(), BranchKind::Barrier};
constexpr Encoding svc{0xD4000001, imm16.mask()};

constexpr std::array waypoints{b, bl, b_cond, cbz_cbnz, tbz_tbnz, br, blr, ret, eret, isb};

constexpr std::uint64_t sign_extended(Field field, std::uint32_t opcode) {
    const std::uint64_t sign = 1ULL << (field.width - 1);
    return (field.get(opcode) ^ sign) - sign;
}

}  // namespace

Instruction classify(std::uint32_t opcode, Address address) {
    for (const Encoding& encoding : waypoints) {
        if (!encoding.matches(opcode)) {
            continue;
        }
        Instruction instruction{.branch = encoding.branch};
        if (encoding.offset) {
            instruction.target = address + sign_extended(*encoding.offset, opcode) * Block::full_size;
        } else if (encoding.branch == BranchKind::Barrier) {
            instruction.target = address + Block::full_size;
        }
        return instruction;
    }
    return {.system_call = svc.matches(opcode)};
}

}  // namespace tracefab::aarch64
