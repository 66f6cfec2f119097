#include "platform/device_tree/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"
#include "text/table.hpp"

namespace tracefab::dt {
namespace {

/// Such as "size = 64 KiB for tmc_etf0, tmc_etf1": one line for each value that the file marks.
std::vector<std::string> marked_values(const Json& file) {
    std::vector<std::pair<std::string, Names>> owners_of_values;
    for (const JsonMember& component : file.find("components")->members()) {
        const Json* keys = component.value.find("assumed");
        for (const Json& key : keys != nullptr ? keys->elements() : std::vector<Json>()) {
            const std::string value =
                fmt::format("{} = {}", key.string(), component.value.find(key.string())->scalar());
            auto entry = std::ranges::find(owners_of_values, value, [](const auto& each) { return each.first; });
            if (entry == owners_of_values.end()) {
                entry = owners_of_values.insert(entry, {value, {}});
            }
            entry->second.emplace_back(component.key);
        }
    }
    return list_of(owners_of_values, [](const auto& entry) {
        return fmt::format("{} for {}", entry.first, fmt::join(entry.second, ", "));
    });
}

}  // namespace

std::string import_summary(const ImportedPlatform& imported) {
    const PlatformDescription& platform = imported.description;
    const Names sinks = names_of(platform.with_role(Role::Sink), &ComponentDescription::name);
    std::string text = fmt::format("Imported {}: {} of {} CPUs can be traced. Sinks: {}.\n\n",
                                   in_quotes(platform.description.empty() ? platform.name : platform.description),
                                   platform.with_role(Role::Source).size(), platform.with_role(Role::Cpu).size(),
                                   fmt::join(sinks, ", "));
    text += "Assumed, since the tree does not say:\n";
    for (const ClockDescription& clock : platform.clocks) {
        if (clock.assumed) {
            text += fmt::format("  clocks.{} = {}\n", clock.name, format_frequency(clock.frequency));
        }
    }
    text += lines_text(marked_values(imported.file), "  ") + lines_text(imported.unmarked_assumptions, "  ");
    return text +
           "  no clock bridge lies between the components\n"
           "  widths, depths, latencies and the interconnect are the defaults that `platform show` marks with *\n";
}

}  // namespace tracefab::dt
