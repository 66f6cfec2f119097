#include "batch/sweep/overlap.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "config/name_pattern.hpp"
#include "platform/description/setting_targets.hpp"

namespace tracefab::sweep {
namespace {

bool overrules(const Knob& other, bool is_later, const Knob& knob) {
    if (other.is_named_value()) {
        // Then one refers to the other, and nothing else does.
        return knob.is_named_value() && other.targets() == knob.targets();
    }
    return is_later || knob.is_named_value();
}

}  // namespace

void refuse_idle_knobs(std::span<const Knob* const> knobs, const std::set<std::string>& unused_clocks) {
    for (std::size_t index = 0; index < knobs.size(); ++index) {
        const Knob& knob = *knobs[index];
        std::set<std::string> left = knob.targets();
        Names winners;
        for (std::size_t at = 0; at < knobs.size(); ++at) {
            const Knob& other = *knobs[at];
            if (at != index && overrules(other, at > index, knob) &&
                std::erase_if(left, [&other](const std::string& path) { return other.targets().contains(path); }) !=
                    0) {
                winners.push_back(other.path());
            }
        }
        if (left.empty() && !winners.empty()) {
            throw InputError("--vary", fmt::format("{} would change nothing, since all that it sets is also set by {}",
                                                   knob.path(), fmt::join(winners, " and ")));
        }
        if (!left.empty() && std::ranges::includes(unused_clocks, left)) {
            throw knob.place().error(fmt::format(
                "this would change nothing, since no component runs on {} at any point{}", fmt::join(left, " or "),
                winners.empty() ? "" : fmt::format(", and the rest is also set by {}", fmt::join(winners, " and "))));
        }
    }
}

std::vector<std::string> overruled_flags(const Settings& settings, std::span<const Knob* const> knobs,
                                         Platforms platforms) {
    std::vector<std::string> warnings;
    for (const Setting& setting : settings) {
        if (setting.place.has_position()) {
            continue;
        }
        const std::vector<std::string> targets = targets_of(setting, platforms.front());
        const auto* const winner = first_where(knobs, [&targets](const Knob* knob) {
            return is_pattern(knob->path()) && !knob->is_named_value() && !targets.empty() &&
                   std::ranges::all_of(targets,
                                       [knob](const std::string& path) { return knob->targets().contains(path); });
        });
        if (winner != nullptr) {
            warnings.push_back(
                fmt::format("{} has no effect, since {} is set after it; narrow that pattern to leave a part out",
                            setting.place.text(), (*winner)->path()));
        }
    }
    return warnings;
}

}  // namespace tracefab::sweep
