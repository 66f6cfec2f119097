#include "platform/power_control.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "platform/platform.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/stm/stm.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/power_domain.hpp"

namespace tracefab {

PowerControl::PowerControl(const Platform& platform, std::deque<ClockDomain>& clocks)
    : platform_(platform),
      clocks_(clocks),
      cores_(platform.cpus().size()),
      users_of_clock_(clocks.size()),
      users_of_domain_(platform.components().size()) {
    const PlatformDescription& description = platform.description();
    for (const ComponentDescription& part : description.components) {
        Component& module = *platform.components()[description.index_of(part)];
        if (part.domain && part.type->role != Role::Cpu) {
            domain_at(*part.domain).add(module);
        }
        if (auto* etm = dynamic_cast<Etm4*>(&module)) {
            etm->on_power_request = [this, cpu = *part.cpu] { update_core(cpu); };
        }
    }
}

PowerDomain& PowerControl::domain_at(std::size_t index) const {
    return dynamic_cast<PowerDomain&>(*platform_.components()[index]);
}

std::vector<Component*> PowerControl::units_of(CpuId cpu) const {
    std::vector<Component*> units;
    for (const ComponentDescription& part : platform_.description().components) {
        if (part.cpu == cpu && part.type->has_power_of_core()) {
            units.push_back(platform_.components()[platform_.description().index_of(part)].get());
        }
    }
    return units;
}

void PowerControl::perform(const PowerSwitch& change) {
    using enum PowerSwitch::Action;
    using Target = PowerSwitch::Target;
    if (change.target == Target::Clock) {
        ClockDomain& clock = clocks_[change.index];
        if (change.action == SetFrequency) {
            clock.set_frequency(change.frequency);
        }
        if (change.action == Off) {
            clock.stop();
        } else if (would_revive(change)) {
            clock.start();
        }
    } else if (change.target == Target::Core) {
        const CpuId cpu = *platform_.description().components[change.index].cpu;
        if (change.action == Reset) {
            std::ranges::for_each(units_of(cpu), &Component::reset);
        } else {
            set_core(cpu, change.action == On);
        }
    } else if (change.action == Reset) {
        platform_.components()[change.index]->reset();
    } else {
        domain_at(change.index).set_power(change.action == On);
    }
}

bool PowerControl::would_revive(const PowerSwitch& change) const {
    const bool sets_free_clock =
        change.action == PowerSwitch::Action::SetFrequency && !platform_.description().clocks[change.index].is_gated;
    if (change.action != PowerSwitch::Action::On && !sets_free_clock) {
        return false;
    }
    switch (change.target) {
        case PowerSwitch::Target::Clock: return clocks_[change.index].is_stopped();
        case PowerSwitch::Target::Core:
            return !cores_[raw(*platform_.description().components[change.index].cpu)].is_on;
        default: return !domain_at(change.index).has_power();
    }
}

void PowerControl::set_core(CpuId cpu, bool is_on) {
    cores_[raw(cpu)].is_wanted = is_on;
    update_core(cpu);
}

void PowerControl::update_core(CpuId cpu) {
    Core& core = cores_[raw(cpu)];
    const auto* etm = dynamic_cast<const Etm4*>(platform_.encoder(cpu));
    const bool is_on = core.is_wanted || (etm != nullptr && etm->holds_power());
    if (std::exchange(core.is_on, is_on) == is_on) {
        return;
    }
    const std::vector<const ComponentDescription*> cpus = platform_.description().with_role(Role::Cpu);
    const ComponentDescription& own = *cpus[raw(cpu)];
    for (Component* unit : units_of(cpu)) {
        if (is_on) {
            unit->power_up();
        } else {
            unit->power_down({.spares_management = platform_.description().find(unit->name())->base.has_value(),
                              .reason = "its core " + own.name + " is off"});
        }
    }
    if (own.domain) {
        domain_at(*own.domain).set_power(std::ranges::any_of(cpus, [&](const ComponentDescription* other) {
            return other->domain == own.domain && cores_[raw(*other->cpu)].is_on;
        }));
    }
}

void PowerControl::count_user(const ComponentDescription& part, int change) {
    const PlatformDescription& description = platform_.description();
    const bool is_on = change > 0;
    const auto turns = [&](int& users) { return (users += change) == (is_on ? 1 : 0); };
    if (part.domain && description.components[*part.domain].parameter("runtime_pm") != 0 &&
        turns(users_of_domain_[*part.domain])) {
        domain_at(*part.domain).set_power(is_on);
    }
    for (const std::size_t clock : std::set{part.clock, part.second_clock}) {
        if (description.clocks[clock].is_gated && turns(users_of_clock_[clock])) {
            is_on ? clocks_[clock].start() : clocks_[clock].stop();
        }
    }
}

std::optional<Loss> PowerControl::last_reset_of(const ComponentDescription& part) const {
    return platform_.find(part.name)->last_reset();
}

void PowerControl::free_register_bus() {
    const PlatformDescription& description = platform_.description();
    clocks_[description.first(Role::RegisterBus)->clock].start();
    for (const ComponentDescription& part : description.components) {
        const RegisterFile* registers = platform_.components()[description.index_of(part)]->registers();
        if (part.domain && registers != nullptr && registers->unanswered_access()) {
            domain_at(*part.domain).set_power(true);
        } else if (const Stm* stm = platform_.stm(part); stm != nullptr && stm->waiting_stores() != 0) {
            clocks_[part.clock].start();
        }
    }
}

}  // namespace tracefab
