// perf's way of writing an event: PMU/TERM,.../MODIFIERS.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/json.hpp"
#include "os/coresight/source_driver.hpp"

namespace tracefab::os {

enum class Pmu : std::uint8_t { CsEtm, Rvtrace };

std::string_view name_of(Pmu pmu);

/// Each text may list several events with commas between them, and put a group in braces.
std::vector<Json> split_events(const std::vector<Json>& texts);

struct ParsedEvent {
    std::optional<std::string> sink;
    TraceOptions options;
};

/// `pmu` is the one that the platform has. Throws InputError.
ParsedEvent parse_event(const Json& event, Pmu pmu, const TraceOptions& defaults);

/// perf_event_attr.config of a cs_etm event.
std::uint64_t etm_config(const TraceOptions& options);

}  // namespace tracefab::os
