// Takes E-Trace 2.0 packets out of their encapsulation, and apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "files/riscv/message.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab {

struct ETracePacket {
    enum class Kind : std::uint8_t {
        Start,  ///< Format 3, and the next three its other subformats.
        Trap,
        Context,
        Support,
        Address,    ///< Format 2, or format 1 with an address.
        FullMap,    ///< Format 1 without one.
        Extension,  ///< Format 0.
    };
    enum class Status : std::uint8_t { NoChange, EndedAndReported, PacketsLost, EndedAtJumpTarget };

    Kind kind = Kind::Extension;
    std::optional<std::uint64_t> timestamp;
    std::uint64_t address = 0;   ///< In bytes. Its top bit fills those that are not sent, and a difference wraps round.
    std::uint32_t branches = 0;  ///< How many bits of the map count.
    std::uint32_t map = 0;       ///< Bit 0 is the oldest, and 0 means taken. Format 3's `branch` is bit 0.
    bool notify = false;         ///< This and the next say what the bits mean, not how they were sent.
    bool updiscon = false;
    std::optional<std::uint32_t> irdepth;

    std::uint32_t privilege = 0;
    std::uint32_t context = 0;
    std::uint32_t cause = 0;
    bool interrupt = false;
    bool at_handler = false;  ///< thaddr.
    std::uint64_t trap_value = 0;

    bool enabled = false;
    std::uint32_t encoder_mode = 0;  ///< Only 0, branch trace, is defined.
    Status status = Status::NoChange;
    std::uint32_t options = 0;

    bool has_surplus = false;  ///< It has bytes after its last field that are no mere filling.

    bool is_sync() const { return kind == Kind::Start || kind == Kind::Trap; }
    /// Whether it is a support packet after which only a sync can follow.
    bool ends_tracing() const { return kind == Kind::Support && (!enabled || status != Status::NoChange); }
};

/// The specification leaves ioptions to the implementation. These are the bits of its reference model.
namespace etrace_option {
inline constexpr Field implicit_return{0};
inline constexpr Field implicit_exception{1};
inline constexpr Field full_address{2};
}  // namespace etrace_option

namespace etrace_header {
inline constexpr Field length{0, 5};
inline constexpr Field flow{5, 2};
inline constexpr Field extend{7};
}  // namespace etrace_header

/// The bytes between the header and those that its length counts.
constexpr std::size_t etrace_prefix_size(const riscv::TraceSettings& settings, bool with_timestamp) {
    return settings.src_bits / 8 + (with_timestamp && settings.timestamps ? settings.timestamp_bytes : 0);
}

/// More null bytes in a row than a packet can hold.
constexpr std::size_t etrace_alignment_size(const riscv::TraceSettings& settings) {
    return etrace_header::length.mask() + 1 + etrace_prefix_size(settings, true);
}

/// For this and the next, the packet must be as long as its header says.
constexpr bool is_format_3(ByteView packet, const riscv::TraceSettings& settings) {
    const std::size_t first = 1 + etrace_prefix_size(settings, etrace_header::extend.is_set(packet.front()));
    const std::uint32_t next = first + 1 < packet.size() ? packet[first + 1] : packet[first] >> 7U;
    return Field{settings.src_bits % 8, 2}.get(packet[first] | next << 8U) == 3;
}

ETracePacket read_etrace(ByteView bytes, const riscv::TraceSettings& settings, unsigned address_bits = 64);

/// Its name and its fields, as the specification calls them.
std::string describe(const ETracePacket& packet);

}  // namespace tracefab
