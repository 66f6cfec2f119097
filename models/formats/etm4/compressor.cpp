#include "tracefab/formats/etm4/compressor.hpp"

#include <algorithm>
#include <bit>

namespace tracefab::etm4 {
namespace {

static_assert(std::endian::native == std::endian::little);

namespace header {
constexpr std::uint8_t cycles_format2 = 0x0D;
constexpr std::uint8_t cycles_format1 = 0x0E;
constexpr std::uint8_t cycles_unknown = 0x0F;
constexpr std::uint8_t cycles_format3 = 0x10;
constexpr std::uint8_t source_match = 0xB0;
constexpr std::uint8_t short_source = 0xB4;
constexpr std::uint8_t source32 = 0xB6;
constexpr std::uint8_t source64 = 0xB8;
constexpr std::uint8_t taken_run = 0xC0;
constexpr std::uint8_t taken_run_then_not = 0xE0;
constexpr std::array<std::uint8_t, 3> atoms_formats1to3{0xF6, 0xD8, 0xF8};
}  // namespace header

constexpr Field format3_cycles{0, 2};
constexpr Field format2_cycles{0, 4};
constexpr Field format2_no_commit{4, 4};

/// The most atoms in a packet that is not a run of taken ones.
constexpr unsigned longest_mixed_packet = 5;
constexpr unsigned shortest_taken_run = 3;
constexpr unsigned longest_atom_packet = 24;

struct AtomPattern {
    unsigned count;
    std::uint32_t atoms;
    std::uint8_t header;
};

// Formats 5 and 4. The oldest atom is the rightmost bit.
constexpr std::array<AtomPattern, 8> atom_patterns{{{5, 0b00000, 0xD5},
                                                    {5, 0b01010, 0xD6},
                                                    {5, 0b10101, 0xD7},
                                                    {5, 0b11110, 0xF5},
                                                    {4, 0b1110, 0xDC},
                                                    {4, 0b0000, 0xDD},
                                                    {4, 0b1010, 0xDE},
                                                    {4, 0b0101, 0xDF}}};

constexpr std::uint32_t oldest(std::uint32_t atoms, unsigned count) {
    return Field{0, count}.get(atoms);
}

/// The packet that takes the most of the oldest atoms.
constexpr AtomPattern longest_atom_pattern(std::uint32_t atoms, unsigned count) {
    const auto run = static_cast<unsigned>(std::countr_one(atoms));
    if (run >= shortest_taken_run && count > shortest_taken_run) {
        const unsigned length = std::min(run + 1, count);
        const std::uint8_t base = run < count ? header::taken_run_then_not : header::taken_run;
        return {length, atoms, static_cast<std::uint8_t>(base + length - shortest_taken_run - 1)};
    }
    for (const AtomPattern& pattern : atom_patterns) {
        if (pattern.count <= count && oldest(atoms, pattern.count) == pattern.atoms) {
            return pattern;
        }
    }
    const unsigned length = std::min<unsigned>(count, header::atoms_formats1to3.size());
    return {length, atoms, static_cast<std::uint8_t>(header::atoms_formats1to3[length - 1] | oldest(atoms, length))};
}

/// The oldest is in bit 0, and 1 is taken. As a state, up to four have a 1 above them, and longer runs follow.
struct HeldAtoms {
    static constexpr unsigned first_run_state = 1U << longest_mixed_packet;

    std::uint32_t atoms = 0;
    unsigned count = 0;

    static constexpr HeldAtoms in_state(unsigned state) {
        const bool is_run = state >= first_run_state;
        const unsigned count =
            is_run ? state - first_run_state + longest_mixed_packet : 31U - std::countl_zero(std::uint32_t{state});
        return {(is_run ? ~0U : state) & ((1U << count) - 1), count};
    }
    constexpr unsigned state() const {
        return count < longest_mixed_packet ? 1U << count | atoms : first_run_state + count - longest_mixed_packet;
    }
    constexpr bool is_run() const { return std::countr_one(atoms) == static_cast<int>(count); }
};

constexpr AtomStep step_from(HeldAtoms held, AtomStep::Input input) {
    AtomStep step;
    const auto send_oldest = [&](unsigned most) {
        const AtomPattern packet = longest_atom_pattern(held.atoms, most);
        step.packets.at(step.size++) = packet.header;
        held = {held.atoms >> packet.count, held.count - packet.count};
    };
    if (input == AtomStep::End && held.count == shortest_taken_run + 1 && held.is_run()) {
        send_oldest(shortest_taken_run);
    }
    if (input == AtomStep::End || input == AtomStep::Flush) {
        while (held.count != 0) {
            send_oldest(held.count);
        }
    } else {
        held = {held.atoms | (input == AtomStep::Taken ? 1U : 0U) << held.count, held.count + 1};
        if (held.count >= longest_mixed_packet && (!held.is_run() || held.count == longest_atom_packet)) {
            send_oldest(held.count);
        }
    }
    step.next = static_cast<AtomStep::State>(held.state() * AtomStep::Inputs);
    return step;
}

}  // namespace

constexpr std::array<AtomStep, AtomStep::states* AtomStep::Inputs> atom_steps = [] {
    std::array<AtomStep, AtomStep::states * AtomStep::Inputs> steps{};
    for (unsigned state = 1; state < AtomStep::states; ++state) {
        for (unsigned input = 0; input < AtomStep::Inputs; ++input) {
            steps[state * AtomStep::Inputs + input] =
                step_from(HeldAtoms::in_state(state), static_cast<AtomStep::Input>(input));
        }
    }
    return steps;
}();

std::uint8_t* Compressor::source_address(std::uint8_t* next, Address branch) {
    std::uint8_t* const first = end_atoms(next);
    next = address(first, branch);
    switch (*first) {
        case short_address_header: *first = header::short_source; break;
        case address32_header: *first = header::source32; break;
        case address64_header: *first = header::source64; break;
        default: *first = static_cast<std::uint8_t>(*first - exact_match_header + header::source_match);
    }
    return next;
}

std::uint8_t* Compressor::put_cycle_count(std::uint8_t* next, std::optional<Cycle> excess) {
    if (!excess) {
        *next++ = header::cycles_unknown;
    } else if (excess->count() <= format3_cycles.mask()) {
        *next++ = static_cast<std::uint8_t>(header::cycles_format3 | excess->count());
    } else if (excess->count() <= format2_cycles.mask()) {
        *next++ = header::cycles_format2;
        *next++ = static_cast<std::uint8_t>(format2_no_commit.mask() | excess->count());
    } else {
        *next++ = header::cycles_format1;
        next = put_varint(next, excess->count());
    }
    return next;
}

std::uint8_t* put_varint(std::uint8_t* next, std::uint64_t value) {
    for (; value > varint_bits.mask(); value >>= varint_bits.width) {
        *next++ = static_cast<std::uint8_t>(varint_bits.of(value) | varint_continues.mask());
    }
    *next++ = static_cast<std::uint8_t>(value);
    return next;
}

}  // namespace tracefab::etm4
