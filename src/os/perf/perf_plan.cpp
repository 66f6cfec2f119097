#include "os/perf/perf_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "config/names.hpp"
#include "config/quantities.hpp"
#include "os/sink_names.hpp"

namespace tracefab::os {
namespace {

struct EventTerm {
    std::string_view name;
    bool TraceOptions::*option;
    unsigned config_bit;
};

// The kernel runs at EL1, so "contextid" means "contextid1".
constexpr std::array<EventTerm, 6> event_terms{{{"branch_broadcast", &TraceOptions::branch_broadcast, 8},
                                                {"cycacc", &TraceOptions::cycle_accurate, 12},
                                                {"contextid", &TraceOptions::context_id, 14},
                                                {"contextid1", &TraceOptions::context_id, 14},
                                                {"timestamp", &TraceOptions::timestamps, 28},
                                                {"retstack", &TraceOptions::return_stack, 29}}};

struct ParsedEvent {
    std::optional<std::string> sink;
    TraceOptions options;
};

void apply_term(std::string_view term, const Place& place, ParsedEvent& event) {
    if (term.starts_with('@')) {
        if (std::exchange(event.sink, term.substr(1))) {
            throw place.error("an event can name only one sink");
        }
        return;
    }
    const std::string_view name = term.substr(0, term.find('='));
    const std::string_view value = term.substr(name.size());
    Names known;
    for (const EventTerm& entry : event_terms) {
        if (entry.name == name) {
            if (!value.empty() && value != "=0" && value != "=1") {
                throw place.error("term " + in_quotes(name) + " can only be 0 or 1");
            }
            event.options.*entry.option = value != "=0";
            return;
        }
        known.push_back(entry.name);
    }
    throw place.error(unknown_name("term", name, known));
}

void apply_modifiers(std::string_view modifiers, const Place& place, TraceOptions& options) {
    if (modifiers.find_first_not_of("uk") != std::string_view::npos) {
        throw place.error("unknown modifiers " + in_quotes(modifiers) + "; use u, k or both");
    }
    options.exclude_user = !modifiers.empty() && modifiers.find('u') == std::string_view::npos;
    options.exclude_kernel = !modifiers.empty() && modifiers.find('k') == std::string_view::npos;
}

ParsedEvent parse_event(std::string_view text, const Place& place) {
    constexpr std::string_view pmu = "cs_etm/";
    const std::size_t closing = text.find('/', pmu.size());
    if (!text.starts_with(pmu) || closing == std::string_view::npos) {
        throw place.error(in_quotes(text) +
                          " is not a trace event; write cs_etm/TERMS/MODIFIERS, such as cs_etm/@tmc_etr0/u");
    }
    ParsedEvent event;
    for (std::string_view terms = text.substr(pmu.size(), closing - pmu.size()); !terms.empty();) {
        const std::string_view term = terms.substr(0, terms.find(','));
        apply_term(term, place, event);
        terms.remove_prefix(std::min(terms.size(), term.size() + 1));
    }
    apply_modifiers(text.substr(closing + 1), place, event.options);
    return event;
}

/// As perf does, takes a bare number for pages and rounds up to a power of two.
std::uint64_t parse_ring_size(const Json& value, std::uint64_t page_size, std::vector<std::string>& warnings) {
    constexpr std::uint64_t largest = 4 * gibibyte;
    const std::string text = lower_case(value.scalar());
    const bool counts_pages = text.find("0x") != std::string::npos || text.find_first_of("bkmgt") == std::string::npos;
    const std::uint64_t pages =
        counts_pages ? parse_count(value) : divide_up(std::min(parse_size(value), 2 * largest), page_size);
    if (pages == 0 || pages > largest / page_size) {
        throw value.error("the AUX ring must be from one page to 4 GiB; a bare number counts pages");
    }
    const std::uint64_t size = std::bit_ceil(pages) * page_size;
    if (!std::has_single_bit(pages)) {
        warnings.push_back("the AUX ring is rounded up to " + format_value({.unit = Unit::Size}, size) +
                           ", as perf does");
    }
    return size;
}

}  // namespace

std::uint64_t PerfPlan::config() const {
    std::uint64_t bits = 0;
    for (const EventTerm& term : event_terms) {
        bits |= options.*term.option ? 1ULL << term.config_bit : 0;
    }
    return bits;
}

PerfPlan plan_perf(const PlatformDescription& firmware, const PerfRequest& request, std::uint64_t page_size) {
    const Json text = request.event.value_or(Json::from_flag("-e", "cs_etm//"));
    const ParsedEvent event = parse_event(text.string(), text.place());
    const ComponentDescription* sink = event.sink ? &sink_named(firmware, *event.sink, text.place()) : nullptr;
    if (sink != nullptr && sink->is("tpiu")) {
        throw text.error("perf cannot use " + sink->name + ", since a TPIU has no buffer to read; use --sysfs --sink " +
                         sink->name);
    }
    PerfPlan plan{.event_name = text.string(),
                  .per_thread = request.per_thread,
                  .options = event.options,
                  .paths = paths_to(firmware, sink, text.place()),
                  .ring_place = request.aux_size ? request.aux_size->place() : Place("-m")};
    if (request.aux_size) {
        plan.ring_size = parse_ring_size(*request.aux_size, page_size, plan.warnings);
    }
    if (!plan.per_thread) {
        // With a ring for each CPU, the tool needs both to tell tasks apart and put their trace in order.
        plan.options.context_id = plan.options.timestamps = true;
    }
    if (plan.options.timestamps && !plan.options.context_id) {
        plan.warnings.emplace_back(
            "with timestamp but no contextid, perf will decode nothing from this trace and will not say so; "
            "add contextid to the event");
    }
    if (plan.options.exclude_user) {
        plan.warnings.emplace_back(
            "the event leaves out user code, and the kernel has no instructions to trace; add u");
    }
    return plan;
}

}  // namespace tracefab::os
