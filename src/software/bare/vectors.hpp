#pragma once

#include "tracefab/cpu/cpu.hpp"
#include "tracefab/formats/isa/aarch64_encoding.hpp"

namespace tracefab::script {

/// For a CPU with no kernel. Any address would do for the table.
inline constexpr Address bare_vector_table{0xFFFF'0000'0000'0000};
inline constexpr Cpu::Vectors bare_vectors{.trap = bare_vector_table + aarch64::encoding::user_trap_vector,
                                           .interrupt = bare_vector_table + aarch64::encoding::user_interrupt_vector};

}  // namespace tracefab::script
