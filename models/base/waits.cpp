#include "tracefab/base/waits.hpp"
#include "tracefab/base/time/clock.hpp"

#include <algorithm>

namespace tracefab {
namespace {

template <class Items, class Item>
bool is_among(const Item& item, const Items& items) {
    return std::find(items.begin(), items.end(), item) != items.end();
}

bool is_held(const Duty& duty, std::span<const StuckWait> waits) {
    return std::ranges::find(waits, duty, &Wait::duty) != waits.end();
}

/// The waits that `first` leads to, nearest first. It is among them only if it lies on a cycle.
template <class Waits>
std::vector<const Wait*> reached_from(const Wait& first, const Waits& waits) {
    std::vector<const Wait*> reached;
    const auto follow = [&](const Wait& from) {
        for (const Wait& next : waits) {
            if (is_among(next.duty, from.cause.duties) && !is_among(&next, reached)) {
                reached.push_back(&next);
            }
        }
    };
    follow(first);
    for (std::size_t index = 0; index < reached.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows
        follow(*reached[index]);
    }
    return reached;
}

/// Takes all to be stuck, and lets go of those with a way forward until none has one.
std::vector<StuckWait> without_way_forward(std::span<const Wait> waits) {
    std::vector<StuckWait> stuck;
    for (const Wait& wait : waits) {
        if (wait.cause.kind == Cause::Kind::Duties || wait.cause.kind == Cause::Kind::Nothing) {
            stuck.push_back({wait});
        }
    }
    const auto can_end = [&stuck](const Wait& wait) {
        return std::ranges::any_of(wait.cause.duties, [&stuck](const Duty& duty) { return !is_held(duty, stuck); });
    };
    for (auto freed = stuck.begin(); (freed = std::find_if(stuck.begin(), stuck.end(), can_end)) != stuck.end();) {
        stuck.erase(freed);
    }
    return stuck;
}

}  // namespace

Cause Cause::for_want_of(const ClockDomain& clock) {
    return switched_off(clock.name.empty() ? "its clock is stopped" : "its clock " + clock.name + " is stopped",
                        clock.stopped_since());
}

std::vector<StuckWait> find_stuck(std::span<const Wait> waits) {
    std::vector<StuckWait> stuck = without_way_forward(waits);
    for (StuckWait& wait : stuck) {
        wait.is_root = wait.cause.duties.empty() || is_among(&wait, reached_from(wait, stuck));
    }
    auto placed = std::stable_partition(stuck.begin(), stuck.end(), [](const StuckWait& wait) { return wait.is_root; });
    while (placed != stuck.end()) {
        const std::vector<StuckWait> nearer(stuck.begin(), placed);
        placed = std::stable_partition(placed, stuck.end(), [&nearer](const Wait& wait) {
            return std::ranges::any_of(wait.cause.duties,
                                       [&nearer](const Duty& duty) { return is_held(duty, nearer); });
        });
    }
    return stuck;
}

std::optional<Wait> find_holdup(std::span<const Wait> waits, const sc_core::sc_object& component) {
    for (const Wait& first : waits) {
        if (&owner_of(first.duty) != &component) {
            continue;
        }
        if (first.cause.kind != Cause::Kind::Duties) {
            return first;
        }
        for (const Wait* wait : reached_from(first, waits)) {
            if (wait->cause.kind != Cause::Kind::Duties) {
                return *wait;
            }
        }
    }
    return std::nullopt;
}

const sc_core::sc_object& owner_of(const Duty& duty) {
    const bool is_module = dynamic_cast<const sc_core::sc_module*>(duty.place) != nullptr;
    return is_module ? *duty.place : *duty.place->get_parent_object();
}

std::string describe(const Wait& wait) {
    const sc_core::sc_object& owner = owner_of(wait.duty);
    std::string text = owner.name() + (" cannot " + std::string(wait.duty.name)) + ": " + wait.cause.reason;
    for (const Duty& duty : wait.cause.duties) {
        text += &duty == wait.cause.duties.data() ? "it waits " : " or ";
        text += &owner_of(duty) == &owner ? "to " : "for " + std::string(owner_of(duty).name()) + " to ";
        text += duty.name;
    }
    return text;
}

}  // namespace tracefab
