#include "report/activity.hpp"

#include <algorithm>

#include "text/wording.hpp"

namespace tracefab {

double LinkLoad::bytes_per_beat() const {
    return share_of(traffic.bytes, traffic.transfers);
}

bool LinkLoad::has_narrow_beats() const {
    constexpr std::uint64_t fewest_beats = 100;
    return traffic.transfers >= fewest_beats && 2 * traffic.bytes <= width * traffic.transfers;
}

double CpuStall::share() const {
    return share_of(stalled.count(), running.count());
}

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
