#include "software/linux/perf/options/sample_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "software/linux/perf/options/event_syntax.hpp"
#include "software/linux/throttle.hpp"
#include "text/names.hpp"

namespace tracefab::os {
namespace {

using Counts = perf::SampledEvent::Counts;

constexpr std::array<std::pair<std::string_view, Counts>, 3> counter_names{
    {{"cycles", Counts::Cycles}, {"cpu-cycles", Counts::Cycles}, {"instructions", Counts::Instructions}}};

constexpr std::size_t most_counters = 6;  // As many as the PMU of a Cortex-A53 or A57 has.

std::optional<Counts> counter_named_by(std::string_view text) {
    const auto* found = std::ranges::find(counter_names, text.substr(0, text.find_first_of(":/")),
                                          &std::pair<std::string_view, Counts>::first);
    return found != counter_names.end() ? std::optional(found->second) : std::nullopt;
}

void set_period(const Json& value, perf::SampledEvent& event) {
    constexpr std::uint64_t longest = 1'000'000'000'000;
    event.is_frequency = false;
    event.interval = parse_count(value);
    if (event.interval == 0 || event.interval > longest) {
        throw value.error("the period must be from 1 to 10^12");
    }
}

void set_frequency(const Json& value, perf::SampledEvent& event) {
    constexpr std::uint64_t highest = SampleRateLimit::initial;
    const std::string text = lower_case(value.scalar());
    event.is_frequency = true;
    event.interval = text == "max"          ? highest
                     : text.ends_with("hz") ? parse_frequency(value).count()
                                            : parse_count(value);
    if (event.interval == 0 || event.interval > highest) {
        throw value.error("the frequency must be from 1 to 100000 Hz, or max");
    }
}

/// "fp" or "fp,DEPTH", or a switch.
std::size_t parse_chain_depth(const Json& value) {
    if (value.kind() == Json::Kind::Boolean) {
        return value.boolean() ? SamplePlan::deepest_chain : 0;
    }
    const std::vector<Json> parts = split_at_commas(value.scalar(), value.place());
    if (parts.empty() || parts.size() > 2 || parts.front().string() != "fp") {
        throw value.error("only frame pointers are modelled; write fp, or fp,DEPTH");
    }
    const std::uint64_t depth = parts.size() == 2 ? parse_count(parts.back()) : SamplePlan::deepest_chain;
    if (depth == 0 || depth > SamplePlan::deepest_chain) {
        throw value.error(fmt::format("the depth must be from 1 to {}", SamplePlan::deepest_chain));
    }
    return depth;
}

/// NAME, NAME:MODIFIERS or NAME/TERM,.../MODIFIERS.
perf::SampledEvent parse_sampled_event(const Json& written, perf::SampledEvent event) {
    event.name = written.string();
    event.counts = counter_named_by(event.name).value();
    std::string rest = event.name.substr(std::min(event.name.size(), event.name.find_first_of(":/")));
    if (rest.starts_with('/')) {
        const std::size_t closing = rest.find('/', 1);
        if (closing == std::string::npos) {
            throw written.error("the terms have no closing slash; write it like cycles/period=10000/u");
        }
        for (const Json& term : split_at_commas(rest.substr(1, closing - 1), written.place())) {
            const auto [name, value] = split_term(term);
            if (name != "period" && name != "freq") {
                throw written.error(unknown_name("term", name, Names{"period", "freq"}));
            }
            (name == "period" ? set_period : set_frequency)(value, event);
        }
        rest.erase(0, closing);
    }
    // Every sample is precise, so p asks for nothing more.
    std::erase_if(rest.erase(0, 1), [](char modifier) { return modifier == 'p' || modifier == 'P'; });
    std::tie(event.exclude_user, event.exclude_kernel) = parse_exclusions(rest, written.place());
    // G alone counts only in virtual machines, of which there are none.
    if (rest.find('G') != std::string::npos && rest.find('H') == std::string::npos) {
        event.exclude_user = event.exclude_kernel = true;
    }
    return event;
}

}  // namespace

bool is_sampled_event(const Json& event) {
    return counter_named_by(event.string()).has_value();
}

SamplePlan plan_samples(const SampleRequest& request, bool has_other_event) {
    constexpr std::uint64_t usual_frequency = 4000;
    SamplePlan plan{.chain_depth = request.call_graph ? parse_chain_depth(*request.call_graph) : 0};
    perf::SampledEvent defaults{.interval = usual_frequency, .is_frequency = true, .has_chains = plan.chain_depth != 0};
    if (request.count && request.frequency) {
        throw request.frequency->error("give a period or a frequency, not both");
    }
    if (request.count) {
        set_period(*request.count, defaults);
    } else if (request.frequency) {
        set_frequency(*request.frequency, defaults);
    }
    std::vector<Json> events = request.events;
    if (events.empty() && (request.count || request.frequency || defaults.has_chains)) {
        const Json& option = request.count.value_or(request.frequency.value_or(request.call_graph.value_or(Json())));
        if (has_other_event) {
            throw option.error(
                "it is for samples, so add -e cycles; for the stacks in a trace, use tracefab decode --folded");
        }
        events.emplace_back(Json::Kind::String, "cycles", option.place());
    }
    if (events.size() > most_counters) {
        throw events.back().error(fmt::format("at most {} events can be sampled", most_counters));
    }
    plan.events = list_of(events, [&defaults](const Json& event) { return parse_sampled_event(event, defaults); });
    return plan;
}

}  // namespace tracefab::os
