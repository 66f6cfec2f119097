#pragma once

#include <cstdint>

namespace tracefab {

/// A named run of bits in a 32-bit word.
struct Field {
    unsigned low = 0;
    unsigned width = 1;

    constexpr std::uint32_t mask() const { return static_cast<std::uint32_t>(((1ULL << width) - 1) << low); }
    constexpr std::uint32_t get(std::uint32_t word) const { return (word & mask()) >> low; }
    constexpr bool is_set(std::uint32_t word) const { return (word & mask()) != 0; }
    /// A word that holds only this field.
    constexpr std::uint32_t of(std::uint64_t value) const { return static_cast<std::uint32_t>(value << low) & mask(); }
    constexpr std::uint32_t when(bool condition) const { return condition ? mask() : 0; }
    constexpr std::uint32_t replace(std::uint32_t word, std::uint64_t value) const {
        return (word & ~mask()) | of(value);
    }
    /// The field of the same width `index` places higher up.
    constexpr Field operator[](unsigned index) const { return {low + index * width, width}; }
};

template <class... Fields>
constexpr std::uint32_t mask_of(Fields... fields) {
    return (fields.mask() | ...);
}

}  // namespace tracefab
