#include "machine/records/records.hpp"

#include <algorithm>

namespace tracefab {

void WaitRecord::note_need(Time length, Time its_budget) {
    if (length >= needed) {
        needed = length;
        needed_budget = its_budget;
    }
}

std::optional<std::int64_t> WaitRecord::margin() const {
    if (needed == Time::never()) {
        return std::nullopt;
    }
    return static_cast<std::int64_t>(whole_nanoseconds(needed_budget) - whole_nanoseconds(needed));
}

WaitRecord& Records::add_wait(std::string_view component, std::string_view name, Time length, Time budget,
                              bool timed_out) {
    auto record = std::ranges::find_if(
        waits, [&](const WaitRecord& wait) { return wait.component == component && wait.name == name; });
    if (record == waits.end()) {
        record = waits.insert(waits.end(), {.component = std::string(component), .name = std::string(name)});
    }
    ++record->count;
    record->timeouts += timed_out ? 1 : 0;
    if (length >= record->longest) {
        record->longest = length;
        record->budget = budget;
    }
    return *record;
}

void Records::warn(std::string text) {
    if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) {
        warnings.push_back(std::move(text));
    }
}

void Records::add_interrupts_off(std::string_view name, Time length) {
    auto record = std::ranges::find(interrupts_off, name, &SectionRecord::name);
    if (record == interrupts_off.end()) {
        record = interrupts_off.insert(record, {.name = std::string(name)});
    }
    ++record->count;
    record->longest = std::max(record->longest, length);
    record->total += length;
}

}  // namespace tracefab
