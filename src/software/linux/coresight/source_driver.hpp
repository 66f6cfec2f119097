#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "files/trace_source.hpp"
#include "software/linux/coresight/device.hpp"

namespace tracefab::os {

/// One of perf's filters, at the addresses that a task now has. They are zero while its file is not mapped.
struct AddressFilter {
    enum class Action : std::uint8_t { Range, Start, Stop };

    Action action = Action::Range;
    Address start{};
    Address end{};

    bool operator==(const AddressFilter&) const = default;
};

/// What one event keeps from a stop of its tracer to the next start.
struct EventFilters {
    std::vector<AddressFilter> list;  ///< Ranges, or else starts and stops.
    bool is_started = false;          ///< The driver saves the start/stop logic here.
};

/// The periods of autofdo's presets, from preset 1 on. They share one window.
inline constexpr std::array<std::uint32_t, 9> preset_periods{2, 4, 8, 16, 64, 128, 512, 1024, 4096};
inline constexpr std::uint32_t preset_window = 5000;
/// With this interval no counter requests timestamps.
inline constexpr std::uint32_t longest_timestamp_interval = 15;

/// What a session asks of a tracer. The defaults are those of sysfs mode.
struct TraceOptions {
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool branch_broadcast = false;
    bool cycle_accurate = false;
    bool context_id = false;
    bool timestamps = false;
    bool return_stack = false;
    bool starts_paused = false;  ///< The tracer is taken and programmed, but waits for a resume.
    bool autofdo = false;
    bool is_for_perf = false;
    std::uint32_t preset = 0;              ///< 0 leaves the window and the period to the driver's parameters.
    std::uint32_t timestamp_interval = 1;  ///< The counter reloads with 2^(this - 1).
    std::uint32_t cycle_threshold = 0;     ///< 0 for the driver's default.
    EventFilters* filters = nullptr;       ///< It must last until the tracer is disabled.
    std::optional<Address> event_at;       ///< As Linux's feature gen_etrig: it raises the first external output there.
    RvtraceParams rvtrace;                 ///< For a RISC-V encoder, in place of all but the exclusions.
};

/// The driver of a tracer. It is enabled and disabled on the tracer's own CPU.
class SourceDriver : public Device {
public:
    static constexpr Role role = Role::Source;

    using Device::Device;

    /// False if another session holds it.
    virtual bool enable(Processor& cpu, const TraceOptions& options, TraceId id) = 0;
    virtual void disable(Processor& cpu) = 0;
    /// Between those two. A paused tracer keeps its settings, and stays its session's.
    virtual void pause(Processor& cpu) = 0;
    virtual void resume(Processor& cpu) = 0;

    /// Whether the driver saves it round an idle state while it is in use.
    virtual bool is_saved_in_idle() const { return false; }
    /// For what a core loses in an idle state whether or not its tracer is in use.
    virtual void save_core(Processor& /*cpu*/) {}
    virtual void restore_core(Processor& /*cpu*/) {}

    /// What a decoder must know of trace made with these options. The caller adds the CPU and the name.
    virtual TraceSource describe(const TraceOptions& options, TraceId id) const = 0;
    /// As the driver's log calls it.
    virtual std::string_view kind() const = 0;
};

}  // namespace tracefab::os
