// The ETMv4 packets that nearly every block leads to: atoms and addresses.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::etm4 {

/// What an atom, or a packet after them, does to the atoms that are held back.
struct AtomStep {
    enum Input : std::uint8_t { NotTaken, Taken, Flush, End, Inputs };
    /// Where the steps of the atoms that are held begin in the table.
    using State = std::uint8_t;
    static constexpr State none_held = Inputs;
    static constexpr std::size_t states = 51;

    std::array<std::uint8_t, 2> packets{};
    std::uint8_t size = 0;
    State next = none_held;
};

extern const std::array<AtomStep, AtomStep::states * AtomStep::Inputs> atom_steps;

/// The state that an encoder shares with a decoder. Each call writes at `next`, and returns the end of its packets.
/// It writes whole words, so there must be room for `most_bytes`. A copy can live in the host's registers.
class Compressor {
public:
    static constexpr std::size_t most_bytes = 16;

    /// Atoms are held back while a longer packet could still form.
    std::uint8_t* atom(std::uint8_t* next, bool taken) { return step(next, static_cast<AtomStep::Input>(taken)); }
    /// Sends the atoms that it holds, as where trace stops.
    std::uint8_t* flush_atoms(std::uint8_t* next) { return step(next, AtomStep::Flush); }
    /// The same where another packet follows, before which silicon sends four taken atoms as three and one.
    std::uint8_t* end_atoms(std::uint8_t* next) {
        next = step(next, AtomStep::End);
        // The table says so too, but the next atom need not wait for that.
        atoms_ = AtomStep::none_held;
        return next;
    }

    /// The shortest of the exact-match, short and long forms; but the first after a sync or a Trace On has 64 bits.
    std::uint8_t* address(std::uint8_t* next, Address target) {
        next = end_atoms(next);
        if (owed_bits_ != 0 || (target != newest_ && target != middle_ && target != oldest_)) {
            return unmatched_address(next, target);
        }
        *next = static_cast<std::uint8_t>(exact_match_header + (target == newest_ ? 0 : (target == middle_ ? 1 : 2)));
        remember(target);
        last_ = target;
        return next + 1;
    }
    /// The same, but never as a match.
    std::uint8_t* unmatched_address(std::uint8_t* next, Address target) {
        const std::uint64_t value = raw(target);
        const std::uint64_t changed = (value ^ raw(last_)) | owed_bits_;
        remember(target);
        last_ = target;
        if (changed >> two_byte_address_bits != 0) {
            owed_bits_ = 0;
            const bool is_wide = changed >> 32U != 0;
            *next = is_wide ? address64_header : address32_header;
            return long_address(next + 1, target) + (is_wide ? 8 : 4);
        }
        const std::uint64_t has_two = changed >> one_byte_address_bits != 0 ? 1 : 0;
        const auto packet = static_cast<std::uint32_t>(short_address_header | (value >> alignment_bits & 0x7FU) << 8U |
                                                       has_two << 15U | value >> one_byte_address_bits << 16U);
        std::memcpy(next, &packet, sizeof packet);
        return next + 2 + has_two;
    }
    /// That of a taken branch. It has a target address's forms, under other headers, and shares its history.
    std::uint8_t* source_address(std::uint8_t* next, Address branch);
    /// The 64 bits of an address that comes with a context. No later address is sent as a match with it.
    std::uint8_t* address_for_context(std::uint8_t* next, Address target) {
        remember(unmatched);
        last_ = target;
        return long_address(next, target) + sizeof target;
    }
    std::uint8_t* exception_return(std::uint8_t* next) {
        next = end_atoms(next);
        *next = exception_return_header;
        return next + 1;
    }
    /// A count of that much more than the threshold, or none if the counter overflowed.
    std::uint8_t* cycle_count(std::uint8_t* next, std::optional<Cycle> excess) {
        return put_cycle_count(end_atoms(next), excess);
    }

    void forget_addresses() { newest_ = middle_ = oldest_ = unmatched; }
    void owe_full_address() { owed_bits_ = ~std::uint64_t{0}; }

private:
    static constexpr std::uint8_t exception_return_header = 0x07;
    static constexpr std::uint32_t exact_match_header = 0x90;
    static constexpr std::uint32_t short_address_header = 0x95;
    static constexpr std::uint8_t address32_header = 0x9A;
    static constexpr std::uint8_t address64_header = 0x9D;
    static constexpr unsigned alignment_bits = 2;
    static constexpr unsigned one_byte_address_bits = 9;
    static constexpr unsigned two_byte_address_bits = 17;
    /// No instruction has this address, so it matches none.
    static constexpr Address unmatched{1};

    std::uint8_t* step(std::uint8_t* next, AtomStep::Input input) {
        const AtomStep& found = atom_steps[atoms_ + input];
        const std::size_t size = found.size;
        atoms_ = found.next;
        std::memcpy(next, found.packets.data(), found.packets.size());
        return next + size;
    }

    /// Writes all eight bytes, and returns their start.
    static std::uint8_t* long_address(std::uint8_t* next, Address target) {
        const std::uint64_t value = raw(target);
        const std::uint64_t bytes =
            (value >> alignment_bits & 0x7FU) | (value >> one_byte_address_bits & 0x7FU) << 8U | value >> 16U << 16U;
        std::memcpy(next, &bytes, sizeof bytes);
        return next;
    }
    static std::uint8_t* put_cycle_count(std::uint8_t* next, std::optional<Cycle> excess);

    void remember(Address target) {
        oldest_ = middle_;
        middle_ = newest_;
        newest_ = target;
    }

    std::size_t atoms_ = AtomStep::none_held;
    Address newest_ = unmatched;
    Address middle_ = unmatched;
    Address oldest_ = unmatched;
    Address last_{};
    std::uint64_t owed_bits_ = ~std::uint64_t{0};  ///< Those that the next address must send, changed or not.
};

inline constexpr Field varint_bits{0, 7};
inline constexpr Field varint_continues{7};

/// Seven bits to a byte, lowest first.
std::uint8_t* put_varint(std::uint8_t* next, std::uint64_t value);

}  // namespace tracefab::etm4
