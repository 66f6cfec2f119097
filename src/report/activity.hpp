// How busy the fabric was: each link's load, each buffer's level over time, and the CPUs that it held up.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tracefab/base/bus/handshake.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab {

struct LinkLoad {
    static constexpr Time window = microseconds(10);
    /// A link that is stalled for this share of its cycles counts as held up.
    static constexpr double held_up = 0.1;

    std::size_t from = 0;  ///< This and `to` are indexes of components.
    std::size_t to = 0;
    std::uint64_t width = 0;  ///< In bytes, of an ATB's sender. Zero for AXI.
    LinkTraffic traffic;      ///< In all.
    double busy_share = 0;    ///< Of its cycles, in the window in which that was highest.
    double stalled_share = 0;

    double bytes_per_beat() const;
    /// Whether a link of half its width would have done, for more than a trickle.
    bool has_narrow_beats() const;
};

/// A CPU that its tracer held up.
struct CpuStall {
    CpuId cpu{};
    Time stalled;
    Time running;  ///< Retiring instructions, or stalled.

    double share() const;
};

/// The highest level since the look before. It holds until the next sample.
struct FillSample {
    Time time;
    BufferFill fill;

    bool is_full() const { return fill.level != 0 && fill.level >= fill.capacity; }
};

struct FillHistory {
    std::size_t component = 0;
    std::vector<FillSample> samples;  ///< Never empty.

    const FillSample& peak() const;
};

struct Activity {
    std::vector<LinkLoad> links;
    std::vector<FillHistory> fills;  ///< Of the buffers that held trace.
    std::vector<CpuStall> stalls;    ///< The longest first.

    /// Where the stalls end, going downstream from the link that was held up most.
    std::optional<std::size_t> bottleneck() const;
};

}  // namespace tracefab
