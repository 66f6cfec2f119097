// RV32GC, which is only ever decoded.
#pragma once

#include "tracefab/formats/isa/rv64.hpp"
#include "tracefab/formats/isa/rv64_encoding.hpp"

namespace tracefab::decode::rv32 {

constexpr Address wrapped(Address address) {
    return Address{static_cast<std::uint32_t>(raw(address))};
}

/// It branches as RV64 does, but has C.JAL in the place of C.ADDIW.
inline Instruction classify(std::uint32_t opcode, Address address) {
    using namespace rv64::encoding;
    const bool is_c_jal = (opcode & mask_of(c_quadrant, c_funct3)) == c_addiw;
    Instruction instruction = rv64::classify(is_c_jal ? opcode | c_j : opcode, address);
    instruction.branch = is_c_jal ? BranchKind::Call : instruction.branch;
    if (instruction.target) {
        instruction.target = wrapped(*instruction.target);
    }
    return instruction;
}

inline constexpr Isa isa = [] {
    Isa narrow = rv64::isa;
    narrow.name = "rv32";
    narrow.classify = classify;
    return narrow;
}();

}  // namespace tracefab::decode::rv32
