#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tracefab {

/// Why a copy of a byte ceased to exist.
enum class Loss : std::uint8_t {
    Wrap,
    Barrier,
    RingFull,
    Unread,
    SinkStopped,
    DisabledEarly,
    PortClosed,
    Filtered,
    BusError,
    Overwritten,
    Unsaved,
    NeverSaved,
    Unknown,
    BufferFull,
    Erratum,
    PowerDown,
    Reset,
    Hotplug,
};

struct LossInfo {
    std::string_view name;
    std::string_view meaning;
};

/// In the order of Loss.
inline constexpr std::array<LossInfo, 18> loss_causes{{
    {"wrap", "overwritten when a circular buffer wrapped"},
    {"barrier", "overwritten by the barrier that marks a loss"},
    {"ring_full", "did not fit in perf's AUX ring"},
    {"unread", "left in a buffer that was restarted or freed"},
    {"sink_stopped", "reached a sink that was stopped or disabled"},
    {"disabled_early", "inside a component that was disabled without a flush"},
    {"port_closed", "reached a funnel input or a bridge that was disabled"},
    {"filtered", "dropped by a replicator's ID filters, or sent with a reserved ID"},
    {"bus_error", "could not be written to memory"},
    {"overwritten", "overwritten in memory, such as perf's AUX ring, while still unread"},
    {"unsaved", "still in perf's AUX ring at the end, and in no snapshot"},
    {"never_saved", "in RAM when the driver harvested the sink, but in no file"},
    {"unknown", "left the fabric, but the command kept no perf.data and no dump that would show their fate"},
    {"buffer_full", "came after a TRBE had filled its buffer, and before software had given it another"},
    {"erratum", "overwritten or corrupted by an erratum of a TRBE"},
    {"power_down", "held by a part that lost its power, or came to it before software had set it up again"},
    {"reset", "held by a part that was reset, or came to it before software had set it up again"},
    {"hotplug", "in the buffer of a TRBE that the driver cleared, without a harvest, as its CPU went offline"},
}};

}  // namespace tracefab
