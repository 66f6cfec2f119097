#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tracefab::verify {

inline constexpr const char* empty_trace_failure = "the trace holds no instruction";

struct Verdict {
    std::uint64_t instructions = 0;  ///< Decoded and found right.
    std::optional<std::string> failure;
};

}  // namespace tracefab::verify
