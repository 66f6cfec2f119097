#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "host/input_error.hpp"

namespace tracefab {

/// Where something was written: a line and column of a file, or a flag.
class Place {
public:
    Place() = default;
    /// A whole file, or a flag such as "--limit".
    explicit Place(std::string source);

    /// A position in the same file. Both count from 1, and columns count characters.
    Place at(std::uint32_t line, std::uint32_t column) const;

    bool has_position() const { return line_ != 0; }
    /// "FILE:LINE:COLUMN", or the source alone.
    std::string text() const;
    InputError error(const std::string& cause) const { return {text(), cause}; }

private:
    std::shared_ptr<const std::string> source_;
    std::uint32_t line_ = 0;
    std::uint32_t column_ = 0;
};

}  // namespace tracefab
