#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tracefab::verify {

struct Verdict {
    std::uint64_t instructions = 0;  ///< Decoded and found right.
    std::optional<std::string> failure;
};

}  // namespace tracefab::verify
