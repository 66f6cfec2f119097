#include "platform/description/riscv_paths.hpp"

#include <fmt/core.h>

#include "tracefab/cpu/cpu.hpp"

namespace tracefab {
namespace {

bool takes_only_messages(const ComponentDescription& component) {
    return component.is("rv_atb_bridge") || component.is("rv_ram_sink");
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
        const bool is_riscv = cpu->params<CpuParams>().isa == CpuParams::InstructionSet::Rv64;
        const std::string_view suitable = is_riscv ? "rv_encoder" : "etm4";
        if (const ComponentDescription* source = platform.source_of(*cpu->cpu); source && !source->is(suitable)) {
            throw source->place.error(fmt::format("{} cannot trace {}, whose isa is {}; use an {}, or change the isa",
                                                  source->name, cpu->name, isa_of_cpu(*cpu).name, suitable));
        }
    }
}

}  // namespace

const ComponentDescription& channel_of(const PlatformDescription& platform, const ComponentDescription& source) {
    const ComponentDescription* at = &source;
    while (at->is("rv_encoder") || at->is("rv_funnel")) {
        at = &platform.target(at->outputs.front());
    }
    return *at;
}

bool has_riscv_encoders(const PlatformDescription& platform) {
    return platform.first_of("rv_encoder") != nullptr;
}

const Isa& isa_of(const PlatformDescription& platform) {
    return isa_of_cpu(*platform.first_of("cpu"));
}

void check_riscv_paths(const PlatformDescription& platform) {
    check_instruction_sets(platform);
    for (const ComponentDescription& sender : platform.components) {
        // A RISC-V funnel passes on either kind, so it is judged by what feeds it.
        for (const Connection& link : sender.is("rv_funnel") ? std::vector<Connection>{} : sender.outputs) {
            const ComponentDescription& next = platform.target(link);
            const ComponentDescription& receiver = next.is("rv_funnel") ? channel_of(platform, next) : next;
            if (sender.is("rv_encoder") && !takes_only_messages(receiver)) {
                throw sender.place.error(
                    fmt::format("the messages of {} reach {}, which takes ATB; put an rv_atb_bridge between them",
                                sender.name, receiver.name));
            }
            if (!sender.is("rv_encoder") && takes_only_messages(receiver)) {
                throw receiver.place.error(
                    fmt::format("{} takes only the messages of RISC-V encoders, but gets ATB from {}; change the links",
                                receiver.name, sender.name));
            }
        }
    }
}

}  // namespace tracefab
