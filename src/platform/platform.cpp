#include "platform/platform.hpp"

#include <stdexcept>
#include <utility>

#include "host/lists.hpp"
#include "platform/description/trigger_wires.hpp"
#include "platform/stopped_sinks.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/riscv/funnel.hpp"
#include "tracefab/stm/stm.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/cti.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/system/rom_table.hpp"
#include "tracefab/system/timestamp_generator.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {
namespace {

constexpr Field mpidr_reserved_one{31};

/// A port is the component's socket of the same name, so wiring needs no code for each type.
template <class Socket>
Socket& socket_of(Component& module, const std::string& name) {
    auto* socket = dynamic_cast<Socket*>(sc_core::sc_find_object((module.name() + ("." + name)).c_str()));
    if (socket == nullptr) {
        throw std::logic_error(std::string(module.name()) + " has no socket \"" + name +
                               "\" of the kind that its type gives");
    }
    return *socket;
}

/// What the table of types cannot check by itself.
void check_model(const ComponentDescription& component, Component& module) {
    const auto require = [&component](bool holds, const char* need) {
        if (!holds) {
            throw std::logic_error("the model of the type " + std::string(component.type->name) + " must " + need);
        }
    };
    require(!component.has_registers() || module.registers() != nullptr, "override registers(), since it has a base");
    require(!component.type->has_system_registers || dynamic_cast<CoreUnit*>(&module) != nullptr, "be a CoreUnit");
    require(component.type->role != Role::Source || dynamic_cast<TraceEncoder*>(&module) != nullptr,
            "be a TraceEncoder");
    require(component.type->role != Role::SystemSource || dynamic_cast<Stm*>(&module) != nullptr, "be an Stm");
    require(component.type->store != Store::Pins || dynamic_cast<Tpiu*>(&module) != nullptr,
            "be a Tpiu, or have another .store");
}

}  // namespace

template <class Module>
Module* Platform::module_of(const ComponentDescription* component) const {
    return component == nullptr ? nullptr : dynamic_cast<Module*>(components_[description_.index_of(*component)].get());
}

Platform::Platform(PlatformDescription description, Scheduler& scheduler, Ledger& ledger)
    : description_(std::move(description)) {
    for (const ClockDescription& clock : description_.clocks) {
        clocks_.emplace_back(scheduler, clock.frequency).name = clock.name;
    }
    for (const ComponentDescription& component : description_.components) {
        components_.push_back(
            component.type->model.build(component, clocks_[component.clock], clocks_[component.second_clock]));
        check_model(component, *components_.back());
    }
    cpus_ = list_of(description_.with_role(Role::Cpu), [this](const auto* each) { return module_of<Cpu>(each); });
    encoders_.resize(cpus_.size());
    for (const ComponentDescription* source : description_.with_role(Role::Source)) {
        encoders_.at(raw(source->cpu.value())) = module_of<TraceEncoder>(source);
    }
    apb_ = module_of<ApbBus>(description_.first(Role::RegisterBus));
    connect_links();
    connect_sources();
    connect_triggers();
    map_registers();
    watch_for_stopped_sinks(*this);
    power_ = std::make_unique<PowerControl>(*this, clocks_);
    // Last, because the ledger must also know the ports that linking made.
    for (const std::unique_ptr<Component>& component : components_) {
        component->attach(ledger);
    }
}

Component* Platform::find(std::string_view name) const {
    return module_of<Component>(description_.find(name));
}

Stm* Platform::stm(const ComponentDescription& component) const {
    return module_of<Stm>(&component);
}

std::vector<Tpiu*> Platform::tpius() const {
    std::vector<Tpiu*> found;
    for (const ComponentDescription& component : description_.components) {
        if (auto* tpiu = module_of<Tpiu>(&component)) {
            found.push_back(tpiu);
        }
    }
    return found;
}

void Platform::observe_registers(const RegisterObserver& observer) const {
    apb().observe(observer);
    for (unsigned number = 0; number < cpus_.size(); ++number) {
        cpus_[number]->system_registers().observe([observer, number](RegisterAccess access) {
            access.initiator = number;
            observer(access);
        });
    }
}

void Platform::set_kernel_level(KernelLevel level) const {
    for (TraceEncoder* each : encoders_) {
        if (auto* etm = dynamic_cast<Etm4*>(each)) {
            etm->set_kernel_level(level);
        }
    }
}

Memory& Platform::memory() const {
    return *module_of<Memory>(description_.first(Role::Memory));
}

std::vector<Wait> Platform::waits() const {
    apb().settle();
    std::vector<Wait> all;
    for (const std::unique_ptr<Component>& component : components_) {
        component->list_all_waits(all);
    }
    return all;
}

void Platform::connect_links() {
    for (const ComponentDescription& from : description_.components) {
        Component& sender = *module_of<Component>(&from);
        for (const Connection& link : from.outputs) {
            const std::string output = port_names(from, from.type->outputs)[link.output];
            const ComponentDescription& to = description_.target(link);
            Component& receiver = *components_[link.target];
            const std::string input = port_names(to, to.type->inputs)[link.input];
            const auto* socket = &socket_of<sc_core::sc_object>(sender, output);
            links_.push_back({description_.index_of(from), link.target, output, input,
                              dynamic_cast<const AtbOutput*>(socket), dynamic_cast<const AxiInitiator*>(socket)});
            if (to.type->inputs.one_for_each_link) {
                socket_of<AxiInitiator>(sender, output).bind(dynamic_cast<AxiPorts&>(receiver).add_port());
            } else if (to.type->inputs.is_axi()) {
                socket_of<AxiInitiator>(sender, output).bind(socket_of<AxiTarget>(receiver, input));
            } else {
                socket_of<InitiatorSocket<AtbProtocol>>(sender, output)
                    .bind(socket_of<TargetSocket<AtbProtocol>>(receiver, input));
            }
        }
    }
}

void Platform::connect_sources() {
    const auto* timestamps = module_of<TimestampGenerator>(description_.first(Role::Timestamps));
    for (const ComponentDescription& component : description_.components) {
        if (auto* funnel = module_of<RvFunnel>(&component)) {
            funnel->set_timestamp_source(*timestamps);
        } else if (Stm* source = stm(component)) {
            source->set_timestamp_source(*timestamps);
        }
    }
    for (const ComponentDescription* core : description_.with_role(Role::Cpu)) {
        if (TraceEncoder* tracer = encoder(*core->cpu)) {
            cpu(*core->cpu).set_tracer(*tracer);
            tracer->set_timestamp_source(*timestamps);
        }
        if (auto* etm = dynamic_cast<Etm4*>(encoder(*core->cpu))) {
            etm->set_affinity(mpidr_reserved_one.mask() | core->affinity);
        }
    }
}

void Platform::connect_triggers() {
    for (const auto& [from, to] : all_trigger_wires(description_)) {
        socket_of<TriggerOutput>(*components_[from.component], std::string(from.pin))
            .connect(socket_of<TriggerInput>(*components_[to.component], std::string(to.pin)));
    }
    Cti::join_in_matrix(
        list_of(description_.with_role(Role::Trigger), [this](const auto* each) { return module_of<Cti>(each); }));
}

void Platform::map_registers() {
    const ComponentDescription* table = description_.first(Role::RomTable);
    for (const ComponentDescription& component : description_.components) {
        if (!component.has_registers()) {
            continue;
        }
        RegisterFile& registers = *module_of<Component>(&component)->registers();
        registers.report_misuse_to(misuse_);
        if (!component.base) {
            cpu(*component.cpu).system_registers().add(*module_of<CoreUnit>(&component));
            continue;
        }
        apb().map(*component.base, registers);
        if (const std::optional<Window> window = component.window()) {
            apb().map_window(window->base, window->size,
                             socket_of<ApbBus::WindowSocket>(*module_of<Component>(&component),
                                                             std::string(component.type->window.socket)));
        }
        if (table != nullptr && table != &component) {
            module_of<RomTable>(table)->add_entry(*table->base, *component.base);
        }
    }
}

}  // namespace tracefab
