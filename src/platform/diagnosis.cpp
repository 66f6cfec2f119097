#include "platform/diagnosis.hpp"

#include <algorithm>

#include "host/lists.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/system/apb_bus.hpp"

namespace tracefab {
namespace {

/// A component that is held up in several duties by one thing says so once, unless a cycle needs each of them.
bool repeats_another(const StuckWait& wait, std::span<const StuckWait> earlier) {
    const bool is_on_cycle = wait.is_root && !wait.cause.duties.empty();
    return std::ranges::any_of(earlier, [&](const StuckWait& other) {
        return &owner_of(other.duty) == &owner_of(wait.duty) && other.cause.duties == wait.cause.duties &&
               other.cause.reason == wait.cause.reason && (!is_on_cycle || other.duty == wait.duty);
    });
}

std::vector<std::string> components_awaited(const Wait& wait) {
    std::vector<std::string> names;
    for (const Duty& duty : wait.cause.duties) {
        if (names.empty() || names.back() != owner_of(duty).name()) {
            names.emplace_back(owner_of(duty).name());
        }
    }
    return names;
}

void add_blockages(std::span<const StuckWait> stuck, Diagnosis& diagnosis) {
    for (const StuckWait& wait : stuck) {
        if (wait.is_root) {
            diagnosis.since = std::max(diagnosis.since, wait.cause.since);
            diagnosis.is_deadlock = diagnosis.is_deadlock || !wait.cause.duties.empty();
            diagnosis.is_switched_off = diagnosis.is_switched_off || wait.cause.is_switched_off;
        }
        const bool stays_inside =
            !wait.cause.duties.empty() && &owner_of(wait.cause.duties.front()) == &owner_of(wait.duty);
        if ((wait.is_root || !stays_inside) && !repeats_another(wait, stuck.first(&wait - stuck.data()))) {
            diagnosis.blockages.push_back(
                {owner_of(wait.duty).name(), components_awaited(wait), describe(wait), wait.cause.since, wait.is_root});
        }
    }
}

void add_bursts(const Component& component, Diagnosis& diagnosis) {
    for (const AxiInitiator* port : component.ports<AxiInitiator>()) {
        for (const AxiTransaction& transaction : port->recent()) {
            diagnosis.bursts.push_back({component.name(), transaction});
        }
    }
}

Diagnosis::RegisterDump dump_registers(const std::string& name, const RegisterFile& file) {
    std::vector<std::uint32_t> offsets;
    for (const RegisterFile::Hooks& hooks : file.declared()) {
        const Register& declared = hooks.declaration();
        for (unsigned index = 0; declared.dumped && index < declared.count; ++index) {
            offsets.push_back(declared[declared.first + index].offset);
        }
    }
    std::sort(offsets.begin(), offsets.end());
    return {name, list_of(offsets, [&file](std::uint32_t at) { return std::pair(file.name_of(at), file.peek(at)); })};
}

}  // namespace

std::optional<Diagnosis> diagnose(const Platform& platform) {
    const std::vector<StuckWait> stuck = find_stuck(platform.waits());
    if (stuck.empty()) {
        return std::nullopt;
    }
    Diagnosis diagnosis{.time = platform.apb().now()};
    add_blockages(stuck, diagnosis);
    std::vector<Component*> involved;
    for (const Diagnosis::Blockage& blockage : diagnosis.blockages) {
        Component* component = platform.find(blockage.component);
        if (std::find(involved.begin(), involved.end(), component) == involved.end()) {
            involved.push_back(component);
            add_bursts(*component, diagnosis);
            if (const RegisterFile* file = component->registers()) {
                diagnosis.registers.push_back(dump_registers(blockage.component, *file));
            }
        }
    }
    return diagnosis;
}

}  // namespace tracefab
