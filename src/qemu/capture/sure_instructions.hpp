// Instructions that are sure to run to their end: those that compute on integers, and touch only registers. One that
// the core lacks may count too, since QEMU ends a translation there.
#pragma once

#include <cstdint>
#include <string_view>

namespace tracefab::qemu {

/// The upper half of a short instruction is zero.
using SureTest = bool (*)(std::uint32_t opcode);

constexpr bool is_sure_on_aarch64(std::uint32_t opcode) {
    const bool has_immediate = (opcode & 0x1C00'0000U) == 0x1000'0000U;
    const bool has_registers = (opcode & 0x0E00'0000U) == 0x0A00'0000U;
    const bool may_authenticate = (opcode & 0x5FE0'0000U) == 0x5AC0'0000U;
    return has_immediate || (has_registers && !may_authenticate);
}

constexpr bool is_sure_on_rv64(std::uint32_t opcode) {
    const std::uint32_t function = opcode >> 13U & 7U;
    switch (opcode & 3U) {
        case 0: return function == 0;                   // C.ADDI4SPN
        case 1: return true;                            // Arithmetic and branches
        case 2: return function == 0 || function == 4;  // C.SLLI; C.MV, C.ADD and jumps
        default: break;
    }
    // OP-IMM, AUIPC, OP-IMM-32, OP, LUI and OP-32
    const std::uint32_t major = opcode & 0x5FU;
    return major == 0x13 || major == 0x17 || major == 0x1B;
}

constexpr bool is_never_sure(std::uint32_t /*opcode*/) {
    return false;
}

constexpr SureTest sure_test_for(std::string_view target) {
    if (target == "aarch64") {
        return is_sure_on_aarch64;
    }
    return target == "riscv64" ? is_sure_on_rv64 : is_never_sure;
}

}  // namespace tracefab::qemu
