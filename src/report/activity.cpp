#include "report/activity.hpp"

#include <algorithm>

namespace tracefab {

const FillSample& FillHistory::peak() const {
    return *std::ranges::max_element(samples, {}, [](const FillSample& sample) { return sample.fill.level; });
}

std::optional<std::size_t> Activity::bottleneck() const {
    // A funnel makes each input wait far longer than its output does, so a few stalls are enough to lead on.
    constexpr double enough_to_lead_on = LinkLoad::held_up / 2;
    const auto most_stalled = [this](auto is_candidate) {
        const LinkLoad* worst = nullptr;
        for (const LinkLoad& link : links) {
            worst =
                is_candidate(link) && (worst == nullptr || link.stalled_share > worst->stalled_share) ? &link : worst;
        }
        return worst;
    };
    std::optional<std::size_t> component;
    const auto leads_on = [&component](const LinkLoad& link) {
        return link.from == component && link.stalled_share >= enough_to_lead_on;
    };
    for (const LinkLoad* link =
             most_stalled([](const LinkLoad& each) { return each.stalled_share >= LinkLoad::held_up; });
         link != nullptr; link = most_stalled(leads_on)) {
        component = link->to;
    }
    return component;
}

}  // namespace tracefab
