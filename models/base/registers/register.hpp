#pragma once

#include <cstdint>
#include <string_view>

#include "tracefab/formats/field.hpp"

namespace tracefab {

enum class Access : std::uint8_t { ReadWrite, ReadOnly, WriteOnly };

/// The operand of MRS and MSR: bits 20 to 5 of the instruction.
enum class SystemRegister : std::uint16_t {};

constexpr SystemRegister system_register(unsigned op0, unsigned op1, unsigned crn, unsigned crm, unsigned op2) {
    return static_cast<SystemRegister>(op0 << 14U | op1 << 11U | crn << 7U | crm << 3U | op2);
}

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
    bool dumped = false;      ///< One that a person would look at after a hang.
    SystemRegister system{};  ///< If it is one whose offset is only its place in a RegisterFile.

    /// A trace unit's follow from their offsets.
    constexpr SystemRegister as_system_register() const {
        constexpr Field crm{2, 4};
        constexpr Field op2{6, 3};
        constexpr Field crn{9, 3};
        return system != SystemRegister{} ? system
                                          : system_register(2, 1, crn.get(offset), crm.get(offset), op2.get(offset));
    }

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
