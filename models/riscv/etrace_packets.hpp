// The packets of E-Trace 2.0, with the field widths that TraceSettings describes, and their encapsulation.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/formats/riscv/trace_settings.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::etrace {

/// A packet's bits, the first at the bottom and the last repeated up to the top. With a tval of zero, all fit.
__extension__ using Payload = __int128;

/// Bit 0 is the oldest branch, and is set if that was not taken.
struct BranchMap {
    static constexpr std::uint32_t capacity = 31;

    std::uint32_t bits = 0;
    std::uint32_t count = 0;
};

/// An instruction, as a sync or trap packet identifies it.
struct Place {
    Address address{};
    std::uint32_t privilege = 0;
    std::uint32_t context = 0;
    bool taken_branch = false;
};

struct Cause {
    std::uint32_t code = 0;
    bool interrupt = false;
};

/// What formats 1 and 2 say of their address.
struct Remarks {
    bool notify = false;
    bool updiscon = false;
    std::optional<std::uint32_t> irdepth;
};

enum class Qualification : std::uint8_t { NoChange, Ended, Lost, EndedAtTarget };

Payload start_packet(const Place& place, const riscv::TraceSettings& settings);
/// `at_handler` is thaddr.
Payload trap_packet(const Place& place, Cause cause, bool at_handler, const riscv::TraceSettings& settings);
Payload support_packet(bool enabled, Qualification status, const riscv::TraceSettings& settings);
/// Format 1, or format 2 if the map is empty. `previous` is the last address sent.
Payload address_packet(BranchMap map, Address address, Address previous, const Remarks& remarks,
                       const riscv::TraceSettings& settings);
Payload full_map_packet(BranchMap map);

/// Appends a header, the srcID, any timestamp, and the payload less its repeated top bits.
void encapsulate(std::vector<std::uint8_t>& out, Payload payload, std::optional<std::uint64_t> timestamp,
                 const riscv::TraceSettings& settings);
/// Appends more nulls than a packet can hold, after which a reader knows where packets start.
void align(std::vector<std::uint8_t>& out, const riscv::TraceSettings& settings);

}  // namespace tracefab::etrace
