#include "platform/description/riscv_paths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tracefab/cpu/cpu.hpp"

namespace tracefab {
namespace {

/// A RISC-V funnel passes on either kind, so it is judged by what feeds it.
bool passes_either(const ComponentDescription& component) {
    return component.type->outputs.protocol == Protocol::AtbOrMessages;
}

const Isa& isa_of_cpu(const ComponentDescription& cpu) {
    // The parameter's choices are in the same order.
    return *known_isas()[raw(cpu.params<CpuParams>().isa)];
}

void check_instruction_sets(const PlatformDescription& platform) {
    const std::vector<const ComponentDescription*> cpus = platform.with_role(Role::Cpu);
    for (const ComponentDescription* cpu : cpus) {
        if (&isa_of_cpu(*cpu) != &isa_of_cpu(*cpus.front())) {
            throw cpu->place.error(fmt::format("{} is {}, but {} is {}; give every CPU the same isa", cpu->name,
                                               isa_of_cpu(*cpu).name, cpus.front()->name,
                                               isa_of_cpu(*cpus.front()).name));
        }
        const ComponentDescription* source = platform.source_of(*cpu->cpu);
        if (source != nullptr && source->type->traces != &isa_of_cpu(*cpu)) {
            const std::string_view suitable =
                std::ranges::find(platform.types, &isa_of_cpu(*cpu), &ComponentType::traces)->name;
            throw source->place.error(fmt::format("{} cannot trace {}, whose isa is {}; use an {}, or change the isa",
                                                  source->name, cpu->name, isa_of_cpu(*cpu).name, suitable));
        }
    }
}

}  // namespace

const ComponentDescription& channel_of(const PlatformDescription& platform, const ComponentDescription& source) {
    const ComponentDescription* at = &source;
    while (at->type->sends_messages() || passes_either(*at)) {
        at = &platform.target(at->outputs.front());
    }
    return *at;
}

bool has_riscv_encoders(const PlatformDescription& platform) {
    return std::ranges::any_of(platform.components, [](const auto& each) { return each.type->sends_messages(); });
}

const Isa& isa_of(const PlatformDescription& platform) {
    return isa_of_cpu(*platform.first(Role::Cpu));
}

void check_riscv_paths(const PlatformDescription& platform) {
    check_instruction_sets(platform);
    for (const ComponentDescription& sender : platform.components) {
        for (const Connection& link : passes_either(sender) ? std::vector<Connection>{} : sender.outputs) {
            const ComponentDescription& next = platform.target(link);
            const ComponentDescription& receiver = passes_either(next) ? channel_of(platform, next) : next;
            if (sender.type->sends_messages() && !receiver.type->takes_messages()) {
                throw sender.place.error(
                    fmt::format("the messages of {} reach {}, which takes ATB; put an rv_atb_bridge between them",
                                sender.name, receiver.name));
            }
            if (!sender.type->sends_messages() && receiver.type->takes_messages()) {
                throw receiver.place.error(
                    fmt::format("{} takes only the messages of RISC-V encoders, but gets ATB from {}; change the links",
                                receiver.name, sender.name));
            }
        }
    }
}

}  // namespace tracefab
