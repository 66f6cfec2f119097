#pragma once

#include <cstdint>

#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab {

struct RvEncoderParams {
    riscv::Format format = riscv::Format::NTrace;
    std::uint32_t width = 64;
    std::uint32_t fifo_size = 256;
    std::uint32_t src_bits = 12;
    std::uint32_t return_stack = 8;
    std::uint32_t alignment_period = 1024;

    static ParameterTable<RvEncoderParams> table();
};

}  // namespace tracefab
