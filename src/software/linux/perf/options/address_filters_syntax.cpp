// Reading filters, and refusing those that are wrong whatever the workload.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/quantities.hpp"
#include "software/linux/perf/options/address_filters.hpp"
#include "text/names.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::os {
namespace {

/// Splits the text where perf does: only a space ends a symbol, so C++ names may hold anything else.
class FilterText {
public:
    explicit FilterText(const Json& text) : rest_(text.string()), place_(text.place()) {}

    bool at_end() {
        skip(" ,");
        return rest_.empty();
    }

    FilterSpec filter() {
        FilterSpec spec{.action = action(), .from = operand("a symbol or an address"), .place = place_};
        if (take('/')) {
            spec.to = operand("a symbol or a size after /");
        }
        if (take('@')) {
            spec.file = word(" ,");
            if (spec.file.empty()) {
                throw wrong("a file after @");
            }
        }
        return spec;
    }

private:
    void skip(std::string_view characters) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(characters)));
    }

    bool take(char mark) {
        skip(" ");
        const bool found = rest_.starts_with(mark);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    std::string word(std::string_view ends) {
        skip(" ");
        const std::string_view found = rest_.substr(0, rest_.find_first_of(ends));
        rest_.remove_prefix(found.size());
        return std::string(found);
    }

    /// With C's prefixes for the base.
    std::uint64_t number() {
        const auto* end = std::ranges::find_if(rest_, [](unsigned char letter) { return std::isalnum(letter) == 0; });
        const std::optional<std::uint64_t> value = whole_number({rest_.begin(), end}, rest_.starts_with('0') ? 8 : 10);
        if (!value) {
            throw wrong("a number of up to 64 bits");
        }
        rest_ = {end, rest_.end()};
        return *value;
    }

    AddressFilter::Action action() {
        const std::string name = word(" ");
        if (name == "tracestop") {
            throw place_.error("an ETM cannot stop on a range, as tracestop asks; use stop");
        }
        const Names actions{"filter", "start", "stop"};
        const auto found = std::ranges::find(actions, name);
        if (found == actions.end()) {
            throw place_.error(unknown_name("action", name, actions));
        }
        return static_cast<AddressFilter::Action>(found - actions.begin());
    }

    FilterSpec::Operand operand(std::string_view wanted) {
        skip(" ");
        if (rest_.empty() || rest_.starts_with('@')) {
            throw wrong(wanted);
        }
        if (std::isdigit(static_cast<unsigned char>(rest_.front())) != 0) {
            return {.number = number()};
        }
        FilterSpec::Operand named{.symbol = word(" ")};
        if (take('#')) {
            named.occurrence = take('g') || take('G') ? FilterSpec::Operand::the_global : number();
        }
        return named;
    }

    InputError wrong(std::string_view wanted) const {
        return place_.error(
            fmt::format("expected {} {}; write filter|start|stop SYMBOL|ADDRESS [/ SYMBOL|SIZE] [@FILE]", wanted,
                        rest_.empty() ? "at the end" : "at " + in_quotes(rest_)));
    }

    std::string_view rest_;
    Place place_;
};

bool is_range_filter(const FilterSpec& spec) {
    return spec.action == AddressFilter::Action::Range;
}

void check_filter(const FilterSpec& spec, bool is_cpu_wide) {
    const bool has_size = spec.to && (spec.to->number != 0 || !spec.to->symbol.empty());
    if (is_range_filter(spec) && spec.from.symbol.empty() && !has_size) {
        throw spec.place.error(
            fmt::format("a filter at an address needs a size, such as filter {:#x}/0x100", spec.from.number));
    }
    if (spec.to && spec.from.number + spec.to->number < spec.from.number) {
        throw spec.place.error("the filter ends beyond the last address; after / comes a size, not an end");
    }
    // perf gives "SYMBOL / 0" the symbol's size.
    if (!is_range_filter(spec) && (has_size || (spec.to && !spec.from.symbol.empty()))) {
        throw spec.place.error("an ETM starts and stops at single addresses; leave out the part after /");
    }
    if (is_cpu_wide && !spec.file.empty()) {
        throw spec.place.error(
            "Linux cannot follow a file in a CPU-wide event; leave out -a and -C, or give addresses without @FILE");
    }
}

}  // namespace

std::vector<FilterSpec> parse_filters(const FilterRequest& request, Pmu pmu, bool is_cpu_wide) {
    std::vector<FilterSpec> specs;
    for (const Json& text : request.texts) {
        if (pmu != Pmu::CsEtm) {
            throw text.error(fmt::format("{} has no address filters", name_of(pmu)));
        }
        FilterText rest(text);
        if (rest.at_end()) {
            throw text.error("name a filter, such as 'filter main @./program'");
        }
        while (!rest.at_end()) {
            check_filter(specs.emplace_back(rest.filter()), is_cpu_wide);
            specs.back().folder = request.folder;
        }
    }
    const auto ranges = static_cast<std::size_t>(std::ranges::count_if(specs, is_range_filter));
    if (ranges != 0 && ranges != specs.size()) {
        throw specs.back().place.error("the ETM's driver cannot mix filter with start and stop; use one kind");
    }
    if (specs.size() + ranges > etm4::acvr.count) {
        throw specs.back().place.error(
            fmt::format("there are {} filters, but an ETM has comparators for {} ranges or {} addresses", specs.size(),
                        etm4::acvr.count / 2, etm4::acvr.count));
    }
    return specs;
}

std::optional<std::string> futility_of(std::span<const FilterSpec> specs, const TraceOptions& options) {
    const auto only_stops = [](const FilterSpec& spec) { return spec.action == AddressFilter::Action::Stop; };
    const auto is_excluded = [&](const FilterSpec& spec) {
        return only_stops(spec) ||
               (spec.file.empty() ? options.exclude_kernel && !spec.from.symbol.empty() : options.exclude_user);
    };
    if (specs.empty() || !std::ranges::all_of(specs, is_excluded)) {
        return std::nullopt;
    }
    return std::ranges::all_of(specs, only_stops)
               ? "with stop but no start, the ETM begins stopped, as in Linux, and nothing will be traced"
               : "the filters name only code that the event's modifier excludes, so nothing will be traced";
}

}  // namespace tracefab::os
