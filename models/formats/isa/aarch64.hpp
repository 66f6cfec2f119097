#pragma once

#include "tracefab/formats/isa/aarch64_encoding.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::aarch64 {

constexpr std::uint8_t size_of(std::uint16_t /*first_half*/) {
    return Block::full_size;
}
constexpr std::optional<std::uint16_t> shorten(std::uint32_t /*opcode*/) {
    return std::nullopt;
}

/// A64 up to Armv9.3. The branches are exactly the waypoints of ETMv4 and ETE, so ISB is one and SVC is not.
Instruction classify(std::uint32_t opcode, Address address);
std::uint32_t encode(Operation operation, std::int64_t operand);

inline constexpr Address vector_table{0xFFFF800008010800};
inline constexpr KernelLayout kernel_layout{
    .text = Address{0xFFFF800008000000},
    .code = Address{0xFFFF800008010000},
    .vector_table = vector_table,
    .vector_table_name = "vectors",
    .user_trap = {vector_table + encoding::user_trap_vector, "el0_svc"},
    .user_interrupt = {vector_table + encoding::user_interrupt_vector, "el0_interrupt"},
    .kernel_interrupt = {vector_table + 0x280, "el1_interrupt"},
    .interrupt_controller = "gic_handle_irq",
    .system_call_dispatch = "invoke_syscall",
    .idle = "cpu_do_idle",
    .user_return = "ret_to_user"};

/// mov x8, #139; svc #0
inline constexpr SignalTrampoline signal_trampoline{{0xD2801168, 0xD4000001}, "__kernel_rt_sigreturn"};

inline constexpr std::array<ArchitectureLevel, 3> levels{
    {{"armv8.0", "armv8-a"}, {"armv8.2", "armv8.2-a"}, {"armv9.0", "armv9-a"}}};
inline constexpr const ArchitectureLevel& armv8_0 = levels[0];
inline constexpr const ArchitectureLevel& armv8_2 = levels[1];
inline constexpr const ArchitectureLevel& armv9_0 = levels[2];

inline constexpr Isa isa{.name = "aarch64",
                         .elf_machine = 183,
                         .triplet = "aarch64-linux-gnu",
                         .levels = levels,
                         .system_call_retires = true,
                         .signal_trampoline = signal_trampoline,
                         .size_of = size_of,
                         .classify = classify,
                         .encode = encode,
                         .shorten = shorten,
                         .kernel = kernel_layout};

}  // namespace tracefab::aarch64
