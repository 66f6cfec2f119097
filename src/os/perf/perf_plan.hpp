// perf record's options, with perf's meanings and root's defaults.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "os/coresight/etm4_driver.hpp"
#include "os/coresight/paths.hpp"

namespace tracefab::os {

/// What the user wrote.
struct PerfRequest {
    std::optional<Json> event;
    bool per_thread = false;
    std::optional<Json> aux_size;  ///< As after the comma of -m: pages, or a size with a unit.
};

/// The same, checked against the platform.
struct PerfPlan {
    std::string event_name;
    bool per_thread = false;
    TraceOptions options;
    std::vector<Path> paths;  ///< One for each CPU that the event can run on.
    std::uint64_t ring_size = 4 * mebibyte;
    Place ring_place;
    std::vector<std::string> warnings;

    /// perf_event_attr.config.
    std::uint64_t config() const;
};

PerfPlan plan_perf(const PlatformDescription& firmware, const PerfRequest& request,
                   std::uint64_t page_size = TraceMemory::page_size);

}  // namespace tracefab::os
