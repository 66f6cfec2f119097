#include "os/records.hpp"

#include <algorithm>

namespace tracefab::os {

void Records::add_wait(std::string_view component, std::string_view name, Time length, Time budget, bool timed_out) {
    auto record = std::find_if(waits.begin(), waits.end(), [&](const WaitRecord& wait) {
        return wait.component == component && wait.name == name;
    });
    if (record == waits.end()) {
        record = waits.insert(waits.end(), {.component = std::string(component), .name = std::string(name)});
    }
    ++record->count;
    record->timeouts += timed_out ? 1 : 0;
    if (length >= record->longest) {
        record->longest = length;
        record->budget = budget;
    }
}

}  // namespace tracefab::os
