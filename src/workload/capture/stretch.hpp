#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "host/binary_file.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// Instructions that QEMU translated as a unit. It also ends one at a page boundary or a size limit.
struct Stretch {
    static constexpr std::uint32_t most_instructions = 512;

    Address start{};
    std::uint32_t count = 0;  ///< Zero if nothing could be fetched at `start`.
    std::uint16_t short_count = 0;
    bool follows_no_fault = false;  ///< It starts a signal handler, and not one for a fault.
    Instruction last;
    std::uint32_t last_opcode = 0;
    std::array<std::uint64_t, most_instructions / Block::mask_bits> short_masks{};
    /// Those before its last instruction. QEMU runs on over a WFE in a program that has threads.
    std::bitset<most_instructions> waits;

    /// Nothing unless `code` is exactly `count` instructions.
    static std::optional<Stretch> of(const Isa& isa, const ArchitectureLevel& level, Address start, std::uint32_t count,
                                     ByteView code);

    bool is_short(std::uint32_t index) const {
        return (short_masks[index / Block::mask_bits] >> index % Block::mask_bits & 1U) != 0;
    }
    Address address_of(std::uint32_t index) const;
    Address end() const { return start + ((count - short_count) * Block::full_size + short_count * Block::short_size); }
    /// A full-size instruction after it would not lie wholly in its first page.
    bool reaches_page_boundary() const;
};

}  // namespace tracefab
