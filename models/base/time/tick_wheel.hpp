#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "tracefab/formats/types.hpp"

namespace tracefab {

class ClockDomain;
class Clocked;

/// What the ticks of a part can set off.
enum class Sway : std::uint8_t {
    Anything,  ///< Nothing runs ahead of its next tick.
    Fabric,    ///< It acts only through its ATB and AXI ports, and holds an Unrest while it might make a request there.
};

/// The ticks that up to 64 parts on one clock have asked for. Nearly all are for the next few edges, and cost a bit in
/// a ring of masks. Of a part's requests for later edges, only the earliest is kept.
struct TickWheel {
    using Parts = std::uint64_t;
    static constexpr unsigned size = 64;

    TickWheel(ClockDomain& domain, Sway of_parts) : sway(of_parts), clock(domain) { later.fill(Cycle::never()); }

    /// `cycle` must come less than `size` edges after the present one.
    void add_soon(Parts who, Cycle cycle) {
        due_at(cycle) |= who;
        occupied |= std::uint64_t{who != 0 ? 1U : 0U} << (cycle.count() % size);
    }
    void add_later(unsigned part, Cycle cycle);
    Parts& due_at(Cycle cycle) { return soon[cycle.count() % size]; }
    /// Moves the later requests that are for `cycle` into the ring.
    void bring_forward(Cycle cycle);
    /// Closes the edge `cycle`, and returns the next that has a request.
    Cycle close(Cycle cycle) {
        occupied &= ~(std::uint64_t{1} << (cycle.count() % size));
        if (occupied == 0) {
            return first_later;
        }
        const int gap = std::countr_zero(std::rotr(occupied, static_cast<int>(cycle.count() % size)));
        return Cycle{std::min(first_later.count(), cycle.count() + gap)};
    }

    Time next_time = Time::never();
    Cycle next = Cycle::never();
    Cycle first_later = Cycle::never();
    std::uint64_t occupied = 0;
    bool ticking = false;  ///< The edge `next` is being ticked, and requests for the one after it go to `woken`.
    Parts woken = 0;
    bool watched = false;  ///< By the scheduler, which looks only at wheels that have been busy of late.
    Sway sway;
    ClockDomain& clock;
    Parts members = 0;
    std::array<Parts, size> soon{};
    std::array<Clocked*, size> parts{};
    std::array<Cycle, size> later;
};

}  // namespace tracefab
