#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/types.hpp"

namespace tracefab::imports {

/// One retired instruction of a log.
struct LogRow {
    Address address{};
    CpuId cpu{};
    std::optional<std::uint64_t> cycle;
    std::optional<std::uint32_t> opcode;
    bool is_taken = false;    ///< Where the log says so of a conditional branch.
    bool is_foreign = false;  ///< Of another instruction set.
    std::uint64_t line = 0;
};

}  // namespace tracefab::imports
