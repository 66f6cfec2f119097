// ETMv4 instruction trace packets for AArch64, with the compression state that they share with a decoder.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::etm4 {

/// An address with a full context: header, 8 address bytes, information byte, an 8-bit VMID and context ID.
inline constexpr std::uint32_t longest_packet = 15;

/// The most atoms in a packet that is not a run of taken ones.
inline constexpr unsigned longest_mixed_packet = 5;

/// The packet that a decoder searches for to find its place in a stream.
inline constexpr std::array<std::uint8_t, 12> alignment_sync{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};

enum class ExceptionType : std::uint8_t { Call = 2, Trap = 3, InstructionFault = 11, DataFault = 12, Irq = 14 };

/// Non-secure AArch64 state.
struct PacketContext {
    std::uint8_t exception_level = 0;
    std::optional<std::uint8_t> vmid;
    std::optional<TaskId> context_id;
    std::uint8_t vmid_bytes = 1;  ///< As TRCIDR2 gives.

    bool operator==(const PacketContext&) const = default;
};

/// Appends packets to a byte vector. Atoms are held back while a longer atom packet could still form.
class PacketWriter {
public:
    explicit PacketWriter(std::vector<std::uint8_t>& out) : out_(&out) {}

    /// A-sync and Trace Info. With a threshold, declares that cycle counts follow.
    void synchronise(std::optional<Cycle> cycle_threshold);
    void trace_on();
    void overflow();
    /// A bit for each of the four events, of which one at least is set.
    void events(std::uint32_t fired);
    void atom(bool taken) {
        atoms_ |= (taken ? 1U : 0U) << atom_count_++;
        if (atom_count_ >= longest_mixed_packet) {
            put_atoms_unless_run();
        }
    }
    /// Sends the atoms that it holds, as where trace stops.
    void flush_atoms();
    /// The same where another packet follows, before which silicon sends four taken atoms as three and one.
    void end_atoms();
    /// The shortest of the exact-match, short and long forms; but the first after a sync or a Trace On has 64 bits.
    void address(Address target);
    /// Always of 64 bits. No later address is sent as a match with it.
    void address_with_context(Address target, const PacketContext& state);
    void context(const PacketContext& state);
    /// `at_branch_target`: no instruction has run since the branch that led to `return_address`, which is never
    /// sent as a match.
    void exception(ExceptionType type, Address return_address, bool at_branch_target);
    void exception_return();
    void timestamp(std::uint64_t value, std::optional<Cycle> cycles);
    /// A count of at least the threshold, or none if the counter overflowed.
    void cycle_count(std::optional<Cycle> cycles);

private:
    /// No instruction has this address, so it matches none.
    static constexpr Address unmatched{1};

    void begin_packet(std::uint8_t header);
    void put(std::uint64_t byte) { out_->push_back(static_cast<std::uint8_t>(byte)); }
    void put_varint(std::uint64_t value);
    void put_address(Address target);
    void put_long_address(std::uint64_t value, unsigned bytes);
    void put_context(const PacketContext& state);
    void put_atoms_unless_run();
    void put_oldest_atoms();
    void remember(Address target, bool may_match);

    std::vector<std::uint8_t>* out_;
    std::uint32_t atoms_ = 0;  ///< Oldest in bit 0; 1 is taken.
    unsigned atom_count_ = 0;
    std::array<Address, 3> history_{unmatched, unmatched, unmatched};
    Address last_address_{};
    bool owes_full_address_ = true;
    std::optional<std::uint64_t> last_timestamp_;
    Cycle cycle_threshold_;
};

}  // namespace tracefab::etm4
