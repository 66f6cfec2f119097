#include "tracefab/etm4/signals.hpp"

namespace tracefab::etm4 {
namespace {

/// Zero for the two that are fixed, and for those that the ETM lacks.
std::uint32_t resource_control(const RegisterFile& registers, unsigned resource) {
    return resource >= rsctlr.first && resource < rsctlr.first + rsctlr.count ? registers[rsctlr[resource]] : 0;
}

Signals signals_selected_by(std::uint32_t control) {
    const std::uint32_t select = resource_select.get(control);
    switch (resource_group.get(control)) {
        case group_external_inputs: return external_inputs.of(select);
        case group_counters: return counters_at_zero.of(select) | states_entered.of(selected_states.get(select));
        case group_single_shots: return single_shot_fires.of(select);
        case group_addresses: return address_matches.of(select);
        case group_ranges: return range_matches.of(select);
        case group_context_ids: return context_id_matches.of(select);
        case group_vmids: return vmid_matches.of(select);
        default: return 0;
    }
}

}  // namespace

Event::Event(const RegisterFile& registers, std::uint32_t selector) {
    if (event_is_pair.is_set(selector)) {
        const unsigned even = 2 * event_pair.get(selector);
        terms_ = {term_of(registers, even), term_of(registers, even + 1)};
        inverted_ = resource_pair_inverted.is_set(resource_control(registers, even));
    } else {
        terms_ = {term_of(registers, event_resource.get(selector)), term_of(registers, event_always)};
    }
}

Event::Term Event::term_of(const RegisterFile& registers, unsigned resource) {
    const std::uint32_t control = resource_control(registers, resource);
    return {signals_selected_by(control), resource == event_always || resource_inverted.is_set(control)};
}

}  // namespace tracefab::etm4
