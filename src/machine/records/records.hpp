// What software notes for the report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/spilled_list.hpp"
#include "machine/records/costs.hpp"
#include "machine/records/sample_tally.hpp"
#include "machine/records/task_slices.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// What a driver read from a TMC that it had stopped.
struct SinkReading {
    std::uint32_t status = 0;
    Address read_pointer{};
    Address write_pointer{};
};

/// One move of trace from a sink towards the user.
struct HarvestRecord {
    Time time;
    CpuId cpu{};
    std::uint64_t size = 0;  ///< In bytes of frames.
    bool truncated = false;
    std::optional<SinkReading> reading;
    std::optional<unsigned> sink_users = 1;  ///< The sink's reference count at the time, which a guest does not show.
    std::optional<std::uint64_t> saved;      ///< For a guest: how many of its bytes some file has.
    bool has_collided = false;               ///< Its TRBE had filled.
};

struct TimeoutRecord {
    Time start;
    Time came_true = Time::never();
    std::string after_write;  ///< The last register of the component that software wrote before that, if any.
    std::string held_up_by;   ///< What stood in the way at the timeout, if that is known.
};

/// All the times that a driver polled one component for one condition.
struct WaitRecord {
    static constexpr std::size_t most_listed = 16;

    std::string component;
    std::string name;
    std::uint64_t count = 0;
    Time longest;
    Time budget;  ///< The delays between the polls, and the polls themselves.
    std::uint64_t timeouts = 0;
    Time needed;         ///< The longest until the condition held, also after a timeout; never if that is unknown.
    Time needed_budget;  ///< The budget of that wait.
    std::vector<TimeoutRecord> first_timeouts;

    void note_need(Time length, Time its_budget);
    /// In nanoseconds, negative if the budget was too small. Nothing if the need is unknown.
    std::optional<std::int64_t> margin() const;
};

/// All the times that one piece of code ran with interrupts off.
struct SectionRecord {
    std::string name;
    std::uint64_t count = 0;
    Time longest;
    Time total;
};

/// A buffer that a driver gave an ETR.
struct BufferRecord {
    std::string sink;
    std::string_view mode;
    std::uint64_t size = 0;
    Address address{};  ///< As the ETR is told it.
    Address first_page{};
    bool is_ring = false;  ///< It is perf's own, so nothing is copied.
};

struct Records {
    SpilledList<HarvestRecord> harvests;
    std::vector<WaitRecord> waits;  ///< In order of first use.
    std::vector<SectionRecord> interrupts_off;
    std::vector<BufferRecord> buffers;
    std::vector<std::string> warnings;
    TaskSlices slices;
    Costs costs;
    std::optional<FileGrowth> file;      ///< perf.data, of the perf session that ended first.
    std::optional<SampleTally> samples;  ///< Of all the sessions that sample.
    bool stores_trace = true;
    bool has_saved_twice = false;  ///< Some snapshot went back beyond the one before.
    bool perf_can_read = true;
    std::uint64_t tasks = 0;
    std::uint64_t switches = 0;
    std::uint64_t migrations = 0;

    WaitRecord& add_wait(std::string_view component, std::string_view name, Time length, Time budget, bool timed_out);
    /// Each text is kept once.
    void warn(std::string text);
    void add_interrupts_off(std::string_view name, Time length);
};

}  // namespace tracefab
