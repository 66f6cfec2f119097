// ETMv4 and ETE instruction trace packets for AArch64, with the compression state that they share with a decoder.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/formats/etm4/compressor.hpp"
#include "tracefab/formats/etm4/waypoint_options.hpp"

namespace tracefab::etm4 {

/// An address with a full context: header, 8 address bytes, information byte, an 8-bit VMID and context ID.
inline constexpr std::uint32_t longest_packet = 15;

/// The packet that a decoder searches for to find its place in a stream.
inline constexpr std::array<std::uint8_t, 12> alignment_sync{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};

/// A packet of one byte that means nothing, with which software pads an ETE's trace.
inline constexpr std::uint8_t ignore_packet = 0x70;

enum class ExceptionType : std::uint8_t { Call = 2, Trap = 3, InstructionFault = 11, DataFault = 12, Irq = 14 };

/// Non-secure AArch64 state.
struct PacketContext {
    std::uint8_t exception_level = 0;
    std::optional<std::uint32_t> vmid;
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
    void atom(bool taken);
    /// These three are the Compressor's. The first two also resolve what is speculative.
    void flush_atoms();
    void end_atoms();
    void address(Address target);
    /// Always of 64 bits. No later address is sent as a match with it.
    void address_with_context(Address target, const PacketContext& state);
    void context(const PacketContext& state);
    /// `at_branch_target`: no instruction has run since the branch that led to `return_address`, which is never
    /// sent as a match.
    void exception(ExceptionType type, Address return_address, bool at_branch_target);
    void exception_return();
    void timestamp_marker();
    void timestamp(std::uint64_t value, std::optional<Cycle> cycles);
    /// A count of at least the threshold, or none if the counter overflowed.
    void cycle_count(std::optional<Cycle> cycles);

    /// Lets `write` put bytes at the pointer that it is given, with room for `most`. It returns their end.
    template <class Write>
    void append(Write&& write, std::size_t most = Compressor::most_bytes) {
        const std::size_t size = out_->size();
        out_->resize(size + most);
        out_->resize(write(out_->data() + size) - out_->data());
    }
    Compressor& compressor() { return compressor_; }
    WaypointOptions& options() { return options_; }

private:
    void resolve();
    void begin_packet(std::uint8_t header);
    void put(std::uint64_t byte) { out_->push_back(static_cast<std::uint8_t>(byte)); }
    void put_varint(std::uint64_t value);
    void put_context(const PacketContext& state);

    std::vector<std::uint8_t>* out_;
    Compressor compressor_;
    WaypointOptions options_;
    std::optional<std::uint64_t> last_timestamp_;
    Cycle cycle_threshold_;
};

}  // namespace tracefab::etm4
