#include "tracefab/etm4/resources.hpp"

#include <algorithm>

namespace tracefab::etm4 {
namespace {

constexpr Field selected_counters{0, cntvr.count};

bool is_constant(std::uint32_t selector) {
    return selector == event_never || selector == event_always;
}

bool watches_only_counters(std::uint32_t resource) {
    return selected_counters.replace(resource, 0) == resource_group.of(group_counters);
}

}  // namespace

Resources::Resources(const RegisterFile& registers, Cycle start) : start_(start) {
    for (unsigned number = 0; number < counters_.size(); ++number) {
        const std::uint32_t control = registers[cntctlr[number]];
        counters_[number] = {.initial = registers[cntvr[number]],
                             .reload = registers[cntrldvr[number]],
                             .counts = event.get(control) == event_always,
                             .reloads = counter_reloads_itself.is_set(control)};
    }
    for (unsigned number = rsctlr.first; number < selectors_.size(); ++number) {
        selectors_[number] = registers[rsctlr[number]];
    }
}

bool Resources::can_follow(const RegisterFile& registers) {
    bool simple = is_constant(event.get(registers[victlr])) && !event_is_pair.is_set(registers[tsctlr]);
    for (const Register& unused : {eventctl1r, bbctlr, viiectlr, vissctlr}) {
        simple = simple && registers[unused] == 0;
    }
    for (unsigned number = 0; number < cntctlr.count; ++number) {
        simple = simple && is_constant(counter_reloads_itself.replace(registers[cntctlr[number]], 0));
    }
    for (unsigned number = rsctlr.first; number < rsctlr.first + rsctlr.count; ++number) {
        const std::uint32_t resource = registers[rsctlr[number]];
        simple = simple && (resource == 0 || watches_only_counters(resource));
    }
    return simple;
}

Cycle Resources::next_true(std::uint32_t selector, Cycle from) const {
    if (selector == event_always) {
        return from;
    }
    Cycle first = Cycle::never();
    if (selector >= selectors_.size() || !watches_only_counters(selectors_[selector])) {
        return first;
    }
    for (unsigned number = 0; number < counters_.size(); ++number) {
        const std::uint32_t left = counter(number, from);
        if (Field{number}.is_set(selectors_[selector]) && (counters_[number].counts || left == 0)) {
            first = std::min(first, from + Cycle{left});
        }
    }
    return first;
}

std::uint32_t Resources::counter(unsigned number, Cycle cycle) const {
    const DownCounter& state = counters_.at(number);
    const std::uint64_t steps = state.counts ? (cycle - start_).count() : 0;
    if (steps <= state.initial) {
        return static_cast<std::uint32_t>(state.initial - steps);
    }
    const std::uint64_t since_reload = (steps - state.initial - 1) % (state.reload + 1);
    return state.reloads ? static_cast<std::uint32_t>(state.reload - since_reload) : 0;
}

}  // namespace tracefab::etm4
