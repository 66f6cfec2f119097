#pragma once

#include "tracefab/cpu/cpu.hpp"
#include "tracefab/formats/isa/aarch64_encoding.hpp"

namespace tracefab::bare {

/// For a CPU with no kernel. Any address would do for the table.
inline constexpr Address vector_table{0xFFFF'0000'0000'0000};
inline constexpr Cpu::Vectors vectors{.trap = vector_table + aarch64::encoding::user_trap_vector,
                                      .interrupt = vector_table + aarch64::encoding::user_interrupt_vector};

}  // namespace tracefab::bare
