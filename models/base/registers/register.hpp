#pragma once

#include <cstdint>
#include <string_view>

#include "tracefab/formats/field.hpp"

namespace tracefab {

enum class Access : std::uint8_t { ReadWrite, ReadOnly, WriteOnly };

/// The declaration of a register, or of an array of them. Hardware and drivers share it.
struct Register {
    std::string_view name;
    std::uint32_t offset = 0;
    Access access = Access::ReadWrite;
    std::uint32_t reset = 0;
    std::uint32_t writable = ~0U;  ///< The bits that a write stores.
    unsigned first = 0;            ///< The number of an array's first register, which lies at `offset`.
    unsigned count = 1;
    unsigned bytes = 4;  ///< Of each register: 4 or 8.
    std::string_view meaning;
    bool dumped = false;  ///< One that a person would look at after a hang.

    /// One register of an array, by the number in its name.
    constexpr Register operator[](unsigned number) const {
        Register element = *this;
        element.offset += (number - first) * bytes;
        element.first = number;
        element.count = 1;
        return element;
    }
};

}  // namespace tracefab
