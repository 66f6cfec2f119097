// The stage 1 translation tables of AArch64, with output addresses of 48 bits.
#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::vmsa {

inline constexpr unsigned last_level = 3;

/// How one half of the virtual address space is translated.
struct Regime {
    Address root{};
    unsigned page_bits = 12;
    unsigned address_bits = 48;

    /// From TCR_EL1 and the two TTBRs. Nothing if the address lies in neither half, or its half is switched off.
    static std::optional<Regime> of(Address address, std::uint64_t control, std::uint64_t low_root,
                                    std::uint64_t high_root);
    /// The TCR_EL1 that makes this the upper half, and switches off the lower.
    std::uint64_t control_as_upper_half() const;

    unsigned first_level() const;
    /// Of the address bits that an entry of this level leaves as they are.
    unsigned bits_below(unsigned level) const;
    Address entry_for(Address address, Address table, unsigned level) const;
};

struct Descriptor {
    enum class Kind : std::uint8_t { Invalid, Table, Leaf };
    static constexpr std::uint32_t size = 8;

    Kind kind = Kind::Invalid;
    Address output{};
    bool is_accessed = true;
    bool is_read_only = false;

    static Descriptor decode(std::uint64_t word, unsigned level, const Regime& regime);
    /// A leaf must be of the last level.
    std::uint64_t encode() const;
};

}  // namespace tracefab::vmsa
