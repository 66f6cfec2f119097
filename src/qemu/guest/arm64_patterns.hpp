// How a plugin, which cannot read registers, finds in an arm64 kernel's code the values that it needs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tracefab/formats/isa/aarch64_encoding.hpp"

namespace tracefab::qemu::arm64 {

using namespace aarch64::encoding;

inline constexpr std::uint32_t stack_pointer = 31;

// Loads and stores.
inline constexpr Field operation{22, 2};  ///< 0 stores.
inline constexpr Field has_unsigned_offset{24};
inline constexpr Field family{25, 5};
inline constexpr Field is_word_or_more{31};
inline constexpr std::uint32_t single_integer_register = 0b11100;

inline constexpr std::uint64_t vector_table_size = 0x800;
inline constexpr std::uint64_t vector_size = 0x80;

inline constexpr std::uint64_t first_kernel_address = std::uint64_t{1} << 63U;

constexpr bool is_kernel_address(std::uint64_t address) {
    return address >= first_kernel_address;
}

constexpr bool moves_one_word(std::uint32_t opcode) {
    return family.get(opcode) == single_integer_register && is_word_or_more.is_set(opcode);
}

constexpr bool loads_one_word(std::uint32_t opcode) {
    return moves_one_word(opcode) && operation.is_set(opcode);
}

/// As readl() and readq() are written: with no offset.
constexpr bool may_read_register(std::uint32_t opcode) {
    return loads_one_word(opcode) && has_unsigned_offset.is_set(opcode) && !imm12.is_set(opcode) &&
           rn.get(opcode) != stack_pointer;
}

constexpr bool may_access_register(std::uint32_t opcode) {
    return moves_one_word(opcode) && rn.get(opcode) != stack_pointer;
}

/// `stp x22, x23, [sp, #256]`, by which every exception's handler saves ELR_EL1 and SPSR_EL1 in pt_regs.
constexpr bool saves_return_address(std::uint32_t opcode) {
    return opcode == 0xa9105ff6;
}

/// `hvc #0` or `smc #0`, by which a kernel asks for the power to go off, among other things.
constexpr bool calls_firmware(std::uint32_t opcode) {
    return opcode == 0xd4000002 || opcode == 0xd4000003;
}

/// `mrs` or `msr` of the generic timers or the PMU, whose cycles QEMU takes from its clock. It ends a block.
constexpr bool uses_clock(std::uint32_t opcode) {
    constexpr std::uint32_t without_direction = 0xffd8'0000;
    constexpr std::uint32_t system_register = 0xd518'0000;
    constexpr Field group{12, 4};
    return (opcode & without_direction) == system_register && (group.get(opcode) == 14 || group.get(opcode) == 9);
}

/// `msr` to a register of the physical or the virtual timer.
constexpr bool sets_timer(std::uint32_t opcode) {
    return (opcode & 0xffff'fe00) == 0xd51b'e200;
}

/// `yield` or `wfe`, at which QEMU goes on to the next CPU.
constexpr bool spins(std::uint32_t opcode) {
    return opcode == 0xd503203f || opcode == 0xd503205f;
}

/// `wfi`
constexpr bool sleeps(std::uint32_t opcode) {
    return opcode == 0xd503207f;
}

/// `mrs` or `msr` of an ETE, a TRBE or TRFCR_EL1. It ends a block.
constexpr bool accesses_trace_register(std::uint32_t opcode) {
    return (opcode & 0xffdf'0000) == 0xd511'0000 || (opcode & 0xffdf'ff00) == 0xd518'9b00 ||
           (opcode & 0xffdf'ffe0) == 0xd518'1220;
}

/// `tsb csync`
constexpr bool synchronises_trace(std::uint32_t opcode) {
    return opcode == 0xd503225f;
}

/// `dsb`, with any option.
constexpr bool synchronises_data(std::uint32_t opcode) {
    return (opcode & 0xffff'f0ff) == 0xd503'309f;
}

/// `isb`
constexpr bool synchronises_instructions(std::uint32_t opcode) {
    return (opcode & 0xffff'f0ff) == 0xd503'30df;
}

/// If the last instruction is `msr contextidr_el1, Xn`: which of those before it loads Xn.
constexpr std::optional<std::size_t> load_of_context_id(std::span<const std::uint32_t> opcodes) {
    const std::uint32_t last = opcodes.back();
    for (std::size_t index = opcodes.size(); rt.replace(last, 0) == msr_contextidr_el1 && index-- != 0;) {
        if (loads_one_word(opcodes[index]) && rt.get(opcodes[index]) == rt.get(last)) {
            return index;
        }
    }
    return std::nullopt;
}

}  // namespace tracefab::qemu::arm64
