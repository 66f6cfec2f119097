// Where a RISC-V encoder's messages go, and the rules for that.
#pragma once

#include "platform/description/description.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// The ATB bridge or RAM sink at which an encoder's messages become one stream of bytes, with those of any encoders
/// that share it. For an ETM, the ETM itself.
const ComponentDescription& channel_of(const PlatformDescription& platform, const ComponentDescription& source);

bool has_riscv_encoders(const PlatformDescription& platform);
/// That of every CPU.
const Isa& isa_of(const PlatformDescription& platform);

/// Throws InputError if CPUs differ in ISA, a source does not suit its CPU, or messages meet ATB without a bridge.
void check_riscv_paths(const PlatformDescription& platform);

}  // namespace tracefab
