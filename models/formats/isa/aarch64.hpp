#pragma once

#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::aarch64 {

/// Armv8.0's A64. The branches are exactly the waypoints of ETMv4.0, so ISB is one and SVC is not.
Instruction classify(std::uint32_t opcode, Address address);

inline constexpr Isa isa{.name = "aarch64",
                         .elf_machine = 183,
                         .triplet = "aarch64-linux-gnu",
                         .qemu_program = "qemu-aarch64",
                         .qemu_cpu = "cortex-a53",
                         .system_calls = generic_system_calls,
                         .classify = classify};

}  // namespace tracefab::aarch64
