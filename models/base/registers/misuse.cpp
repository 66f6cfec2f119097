#include "tracefab/base/registers/misuse.hpp"

#include <algorithm>

namespace tracefab {

void MisuseLog::add(Misuse misuse) {
    for (Misuse& known : entries_) {
        if (known.kind == misuse.kind && known.component == misuse.component &&
            known.register_name == misuse.register_name) {
            ++known.count;
            return;
        }
    }
    // The order in which components tick on one edge must not show.
    const auto later = std::find_if(entries_.begin(), entries_.end(), [&misuse](const Misuse& known) {
        return known.time == misuse.time && known.component > misuse.component;
    });
    entries_.insert(later, std::move(misuse));
}

std::size_t MisuseLog::excuse(MisuseKind kind, std::string_view register_name) {
    return std::erase_if(
        entries_, [&](const Misuse& known) { return known.kind == kind && known.register_name == register_name; });
}

}  // namespace tracefab
