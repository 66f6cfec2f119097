#pragma once

#include "tracefab/cpu/cpu.hpp"

namespace tracefab::script {

/// For a CPU with no kernel. Any address would do for the table; the offsets are the architecture's for EL0.
inline constexpr Address bare_vector_table{0xFFFF'0000'0000'0000};
inline constexpr Cpu::Vectors bare_vectors{.trap = bare_vector_table + 0x400, .interrupt = bare_vector_table + 0x480};

}  // namespace tracefab::script
