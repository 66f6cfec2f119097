// perf record's options, with perf's meanings and root's defaults.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "config/settings.hpp"
#include "software/linux/coresight/paths.hpp"
#include "software/linux/coresight/source_driver.hpp"
#include "software/linux/perf/options/address_filters.hpp"
#include "software/linux/perf/options/drain_plan.hpp"
#include "software/linux/perf/options/sample_plan.hpp"

namespace tracefab::os {

inline constexpr std::uint64_t smallest_ring = 4 * kibibyte;

/// What the user wrote.
struct PerfRequest {
    std::optional<Json> event;
    bool per_thread = false;
    std::optional<Json> aux_size;  ///< As after the comma of -m: pages, or a size with a unit.
    bool all_cpus = false;
    bool sample_times = false;  ///< -T
    std::optional<Json> cpus;   ///< As after -C, or a list of numbers.
    FilterRequest filter;
    DrainRequest drain;
    SampleRequest samples;

    /// Takes all that -e says, in place of what it had: a trace event at most, those that pause and resume it, and
    /// those to sample.
    void set_events(const std::vector<Json>& events);
};

enum class PerfMode : std::uint8_t {
    PerThread,  ///< One event and one ring, which follow the first thread.
    Inherited,  ///< An event and a ring for each CPU, which run while a task of the workload is on it.
    CpuWide,    ///< The same, running all the time.
};

/// The same, checked against the platform.
struct PerfPlan {
    std::string event_name;
    PerfMode mode = PerfMode::Inherited;
    TraceOptions options;
    std::vector<Path> paths;  ///< One for each CPU that the trace event can run on.
    std::vector<CpuId> cpus;  ///< Those that were asked for, with or without a path.
    std::uint64_t ring_size = 4 * mebibyte;
    Place ring_place;
    std::vector<FilterSpec> filters;
    DrainPlan drain;
    SamplePlan samples;
    std::vector<std::string> warnings;

    bool has_trace() const { return !paths.empty(); }
    bool has_core_sink() const {
        return std::ranges::any_of(paths, [](const Path& path) { return path.sink->type->is_core_sink(); });
    }
    bool is_cpu_wide() const { return mode == PerfMode::CpuWide; }
    bool takes_snapshots() const { return drain.snapshots.has_value(); }
    std::uint32_t ring_number(CpuId cpu) const { return mode == PerfMode::PerThread ? 0 : raw(cpu); }
    /// Whether the events go with the task. A null one is the idle task.
    bool follows(const Task* task) const {
        return !is_cpu_wide() && task != nullptr &&
               (mode == PerfMode::PerThread ? task->is_first() : task->daemon == nullptr);
    }
};

/// For an AUX ring: "16 pages" or "16"; nothing for a size in bytes. Refuses a bare number that could be either.
std::optional<std::uint64_t> parse_pages(const Json& value, std::uint64_t page_size);

/// Such as "0,2-3", on a platform with `count` CPUs.
std::vector<CpuId> parse_cpu_list(const Json& value, std::size_t count);

PerfPlan plan_perf(const PlatformDescription& firmware, const PerfRequest& request, const DriverParams& driver,
                   const OsParams& os, const Settings& settings);

}  // namespace tracefab::os
