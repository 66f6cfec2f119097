#pragma once

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::rv64 {

/// In bytes, from an instruction's first two.
constexpr std::uint8_t size_of(std::uint16_t first_half) {
    constexpr Field quadrant{0, 2};
    return (first_half & quadrant.mask()) == quadrant.mask() ? Block::full_size : Block::short_size;
}

/// RV64GC. The upper half of a compressed instruction's `opcode` is ignored. The kinds of branch are the trace
/// specifications' itypes, in which x1 and x5 are the link registers. ECALL and EBREAK are no branches: they trap.
Instruction classify(std::uint32_t opcode, Address address);
/// A jump or call beyond the reach of JAL becomes an indirect one.
std::uint32_t encode(Operation operation, std::int64_t operand);
std::optional<std::uint16_t> shorten(std::uint32_t opcode);

/// Linux uses stvec's direct mode, so every trap enters here.
inline constexpr Address stvec{0xFFFFFFFF80002800};
inline constexpr KernelLayout kernel_layout{.text = Address{0xFFFFFFFF80000000},
                                            .code = Address{0xFFFFFFFF80002000},
                                            .vector_table = stvec,
                                            .vector_table_name = "handle_exception",
                                            .user_trap = {stvec, "do_trap_ecall_u"},
                                            .user_interrupt = {stvec, "do_irq"},
                                            .kernel_interrupt = {stvec, "handle_riscv_irq"},
                                            .interrupt_controller = "riscv_intc_irq",
                                            .system_call_dispatch = "syscall_handler",
                                            .idle = "arch_cpu_idle",
                                            .user_return = "ret_from_exception"};

/// li a7, 139; ecall
inline constexpr SignalTrampoline signal_trampoline{{0x08B00893, 0x00000073}, "__vdso_rt_sigreturn"};

inline constexpr std::uint32_t elf_compressed = 0x1;
inline constexpr std::uint32_t elf_double_float_abi = 0x4;

inline constexpr std::array<ArchitectureLevel, 1> levels{{{"rv64gc", "rv64gc"}}};

inline constexpr Isa isa{.name = "rv64",
                         .elf_machine = 243,
                         .elf_flags = elf_compressed | elf_double_float_abi,
                         .triplet = "riscv64-linux-gnu",
                         .levels = levels,
                         .system_call_retires = false,
                         .signal_trampoline = signal_trampoline,
                         .size_of = size_of,
                         .classify = classify,
                         .encode = encode,
                         .shorten = shorten,
                         .kernel = kernel_layout};

}  // namespace tracefab::rv64
