// Asks components what they wait for.
#pragma once

#include <string>
#include <vector>

#include "tracefab/base/component.hpp"

namespace tracefab::test {

using Texts = std::vector<std::string>;

inline std::vector<Wait> waits_of(const std::vector<Component*>& parts) {
    std::vector<Wait> waits;
    for (const Component* part : parts) {
        part->list_waits(waits);
    }
    return waits;
}

/// The cycles and dead ends, in words. Empty unless something hangs.
inline Texts roots_of_hang(const std::vector<Component*>& parts) {
    Texts roots;
    for (const StuckWait& wait : find_stuck(waits_of(parts))) {
        if (wait.is_root) {
            roots.push_back(describe(wait));
        }
    }
    return roots;
}

/// What the waits of `component` come down to, in words.
inline std::string holdup_of(const std::vector<Component*>& parts, const Component& component) {
    const std::optional<Wait> holdup = find_holdup(waits_of(parts), component);
    return holdup ? describe(*holdup) : "";
}

}  // namespace tracefab::test
