#include "software/linux/perf/options/event_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <tuple>
#include <utility>

#include "config/quantities.hpp"
#include "text/names.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::os {
namespace {

struct EtmTerm {
    std::string_view name;
    bool TraceOptions::*option;
    unsigned config_bit;
};

constexpr unsigned config_el1_context = 14;

// "contextid" means that of the kernel's own level.
constexpr std::array<EtmTerm, 6> etm_terms{{{"branch_broadcast", &TraceOptions::branch_broadcast, 8},
                                            {"cycacc", &TraceOptions::cycle_accurate, 12},
                                            {"contextid", &TraceOptions::context_id, config_el1_context},
                                            {"contextid1", &TraceOptions::context_id, config_el1_context},
                                            {"timestamp", &TraceOptions::timestamps, 28},
                                            {"retstack", &TraceOptions::return_stack, 29}}};

constexpr Field config_preset{0, 4};
constexpr Field config_timestamp_interval{4, 4};

struct Term {
    std::string_view name;
    std::optional<std::string_view> value;
    const Place& place;

    bool as_switch() const {
        if (value && value != "0" && value != "1") {
            throw place.error("term " + in_quotes(name) + " can only be 0 or 1");
        }
        return value != "0";
    }

    /// As in perf, a term with no value is 1.
    std::uint32_t as_number(std::uint64_t most) const {
        const std::uint64_t number = value ? parse_count({Json::Kind::String, std::string(*value), place}) : 1;
        if (number > most) {
            throw place.error(fmt::format("term {} can only be 0 to {}", in_quotes(name), most));
        }
        return static_cast<std::uint32_t>(number);
    }
};

void apply_etm_term(const Term& term, ParsedEvent& event) {
    TraceOptions& options = event.options;
    event.asks_for_el1_context |= term.name == "contextid1" && term.as_switch();
    if (term.name == "cc_threshold") {
        options.cycle_threshold = term.as_number(etm4::cycle_threshold.mask());
    } else if (term.name == "contextid2") {
        event.asks_for_el2_context = term.as_switch();
    } else if (term.name == "autofdo") {
        options.autofdo = term.as_switch();
    } else if (term.name == "preset") {
        options.preset = term.as_number(preset_periods.size());
    } else if (term.name == "timestamp") {
        const std::uint32_t interval = term.as_number(longest_timestamp_interval);
        options.timestamps = interval != 0;
        options.timestamp_interval = std::max(interval, 1U);
    } else if (const auto* entry = std::ranges::find(etm_terms, term.name, &EtmTerm::name); entry != etm_terms.end()) {
        options.*entry->option = term.as_switch();
    } else {
        Names known{"autofdo", "aux-action", "cc_threshold", "contextid2", "preset"};
        std::ranges::transform(etm_terms, std::back_inserter(known), &EtmTerm::name);
        throw term.place.error(unknown_name("term", term.name, known));
    }
}

std::uint64_t value_of(const Term& term, const ParameterInfo& info) {
    if (info.unit == Unit::Switch) {
        return term.as_switch() ? 1 : 0;
    }
    if (!term.value) {
        throw term.place.error(fmt::format("term {} needs a value, such as {}={}", in_quotes(term.name), term.name,
                                           format_value(info, info.min)));
    }
    // perf itself knows only numbers, so a choice may be given by its number.
    for (std::uint64_t choice = 0; choice < info.choices.size(); ++choice) {
        if (term.value == std::to_string(choice)) {
            return choice;
        }
    }
    return parse_value("rvtrace", info, {Json::Kind::String, std::string(*term.value), term.place});
}

void apply_rvtrace_term(const Term& term, ParsedEvent& event) {
    Names known{"aux-action"};
    for (const Parameter<RvtraceParams>& entry : RvtraceParams::table()) {
        if (entry.info.name == term.name) {
            entry.set(event.options.rvtrace, value_of(term, entry.info));
            return;
        }
        known.push_back(entry.info.name);
    }
    throw term.place.error(unknown_name("term", term.name, known));
}

void apply_term(std::string_view text, const Place& place, Pmu pmu, ParsedEvent& event) {
    if (text.starts_with('@')) {
        if (std::exchange(event.sink, text.substr(1))) {
            throw place.error("an event can name only one sink");
        }
        return;
    }
    const std::size_t equals = text.find('=');
    const Term term{text.substr(0, equals),
                    equals != std::string_view::npos ? std::optional(text.substr(equals + 1)) : std::nullopt, place};
    if (term.name != "aux-action") {
        (pmu == Pmu::CsEtm ? apply_etm_term : apply_rvtrace_term)(term, event);
    } else if (term.value == "start-paused") {
        event.options.starts_paused = true;
    } else {
        throw place.error("a trace event's aux-action can only be start-paused");
    }
}

}  // namespace

std::string_view name_of(Pmu pmu) {
    return pmu == Pmu::CsEtm ? "cs_etm" : "rvtrace";
}

std::vector<Json> split_events(const std::vector<Json>& texts) {
    std::vector<Json> events;
    for (const Json& text : texts) {
        std::string event;
        bool is_in_terms = false;
        for (const char character : text.string()) {
            is_in_terms = is_in_terms != (character == '/');
            if (character == ',' && !is_in_terms) {
                events.emplace_back(Json::Kind::String, std::exchange(event, {}), text.place());
            } else if (is_in_terms || (character != '{' && character != '}' && character != ' ')) {
                event += character;
            }
        }
        events.emplace_back(Json::Kind::String, event, text.place());
    }
    return events;
}

std::vector<Json> split_at_commas(const std::string& text, const Place& place) {
    std::vector<Json> items;
    std::istringstream stream(text);
    for (std::string item; std::getline(stream >> std::ws, item, ',');) {
        items.emplace_back(Json::Kind::String, item, place);
    }
    return items;
}

std::pair<std::string, Json> split_term(const Json& term) {
    const std::string& text = term.string();
    const std::string name = text.substr(0, text.find('='));
    return {name, Json(Json::Kind::String, text.substr(std::min(name.size() + 1, text.size())), term.place())};
}

std::pair<bool, bool> parse_exclusions(std::string_view modifiers, const Place& place) {
    if (modifiers.find_first_not_of("ukHG") != std::string_view::npos) {
        throw place.error("unknown modifiers " + in_quotes(modifiers) + "; use any of u, k, H and G");
    }
    const auto lacks = [modifiers](char level) {
        return modifiers.find_first_of("uk") != std::string_view::npos &&
               modifiers.find(level) == std::string_view::npos;
    };
    return {lacks('u'), lacks('k')};
}

ParsedEvent parse_event(const Json& event, Pmu pmu, const TraceOptions& defaults) {
    const std::string_view text = event.string();
    const std::string prefix = std::string(name_of(pmu)) + "/";
    const std::size_t closing = text.find('/', prefix.size());
    if (!text.starts_with(prefix) || closing == std::string_view::npos) {
        const bool is_others = text.starts_with(pmu == Pmu::CsEtm ? "rvtrace/" : "cs_etm/");
        throw event.error(
            fmt::format("{0} is not a trace event{1}; write {2}TERMS/MODIFIERS, such as {2}/u, or sample "
                        "cycles or instructions",
                        in_quotes(text), is_others ? " of this platform" : "", prefix));
    }
    ParsedEvent parsed{.options = defaults};
    for (std::string_view terms = text.substr(prefix.size(), closing - prefix.size()); !terms.empty();) {
        const std::string_view term = terms.substr(0, terms.find(','));
        apply_term(term, event.place(), pmu, parsed);
        terms.remove_prefix(std::min(terms.size(), term.size() + 1));
    }
    if (parsed.options.preset != 0 && !parsed.options.autofdo) {
        throw event.error("a preset belongs to a configuration, and does nothing alone; add the term autofdo");
    }
    std::tie(parsed.options.exclude_user, parsed.options.exclude_kernel) =
        parse_exclusions(text.substr(closing + 1), event.place());
    return parsed;
}

std::uint64_t etm_config(const TraceOptions& options, bool is_at_el2) {
    // Linux 7.0 still reads the old timestamp bit, which is all that an interval of 1 needs.
    std::uint64_t bits = config_preset.of(options.preset) |
                         config_timestamp_interval.of(options.timestamp_interval > 1 ? options.timestamp_interval : 0);
    for (const EtmTerm& term : etm_terms) {
        const unsigned bit = term.config_bit + (is_at_el2 && term.config_bit == config_el1_context ? 1 : 0);
        bits |= options.*term.option ? 1ULL << bit : 0;
    }
    return bits;
}

}  // namespace tracefab::os
