// perf's way of writing an event: PMU/TERM,.../MODIFIERS.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/json.hpp"
#include "software/linux/coresight/source_driver.hpp"

namespace tracefab::os {

enum class Pmu : std::uint8_t { CsEtm, Rvtrace };

std::string_view name_of(Pmu pmu);

/// Each text may list several events with commas between them, and put a group in braces.
std::vector<Json> split_events(const std::vector<Json>& texts);

std::vector<Json> split_at_commas(const std::string& text, const Place& place);
/// NAME=VALUE. The value may be empty.
std::pair<std::string, Json> split_term(const Json& term);
/// Whether the modifiers leave out user code, and the kernel. H and G, for host and guest, leave out neither.
std::pair<bool, bool> parse_exclusions(std::string_view modifiers, const Place& place);

struct ParsedEvent {
    std::optional<std::string> sink;
    TraceOptions options;
    bool asks_for_el1_context = false;
    bool asks_for_el2_context = false;
};

/// `pmu` is the one that the platform has. Throws InputError.
ParsedEvent parse_event(const Json& event, Pmu pmu, const TraceOptions& defaults);

/// perf_event_attr.config of a cs_etm event.
std::uint64_t etm_config(const TraceOptions& options, bool is_at_el2);

}  // namespace tracefab::os
