#pragma once

#include "tracefab/base/parameters.hpp"

namespace tracefab {

/// What a trace port in continuous mode sends when it has no frame.
enum class IdleFill : std::uint8_t { FullSync, HalfSync };

struct TpiuParams {
    unsigned width = 32;
    unsigned port_width = 32;
    unsigned fifo_depth = 8;
    unsigned synchronizer_stages = 2;
    IdleFill idle_fill = IdleFill::FullSync;
    bool capture_idle = false;

    static ParameterTable<TpiuParams> table();
};

}  // namespace tracefab
