#include "run/guest_platform.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "qemu/guest_wire.hpp"
#include "run/run_plan.hpp"
#include "software/guest/guest_time.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab {
namespace {

void check_fit_for_guest(const PlatformDescription& platform, const Place& place) {
    const std::vector<const ComponentDescription*> cpus = platform.with_role(Role::Cpu);
    if (cpus.front()->params<CpuParams>().isa != CpuParams::InstructionSet::Aarch64) {
        throw place.error("a guest is an arm64 kernel, and this platform is not Arm's");
    }
    if (cpus.size() > qemu::most_guest_cpus) {
        throw place.error(fmt::format("a guest can have at most {} CPUs", qemu::most_guest_cpus));
    }
    for (const ComponentDescription& each : platform.components) {
        if (each.base && each.type->is_on_trace_path() && each.type->binding.compatibles.empty()) {
            throw each.place.error(
                fmt::format("Linux could not program {}, since its type has no binding for a device tree", each.name));
        }
    }
}

/// A real driver can be steered only through the device tree.
void choose_etr_buffer(const PlatformDescription& platform, Settings& settings) {
    using Buffer = os::DriverParams::EtrBuffer;
    os::DriverParams driver;
    apply_settings(settings, "driver", driver);
    std::erase_if(settings, [](const Setting& setting) { return setting.path == "driver.etr_buffer"; });
    for (const ComponentDescription& component : platform.components) {
        if (component.type->is_etr() && driver.etr_buffer != Buffer::Auto) {
            settings.push_back(parse_setting(
                fmt::format("{}.scatter_gather={}", component.name, driver.etr_buffer == Buffer::ScatterGather)));
        }
    }
}

}  // namespace

RunConfig fitted_to_guest(RunConfig config, const Installation& installation) {
    config.outside_software = "the guest";
    const PlatformDescription description = load_chosen_platform(config, installation);
    const guest::InstructionTime step = guest::instruction_time_for(description);
    check_fit_for_guest(description, config.platform->place());
    choose_etr_buffer(description, config.settings);
    const std::string& memory = description.first(Role::Memory)->name;
    config.settings.push_back(parse_setting(fmt::format("{}.base={:#x}", memory, raw(qemu::guest_ram_base))));
    config.settings.push_back(parse_setting(fmt::format("{}.size={}", memory, qemu::window_offset)));
    for (const ComponentDescription* cpu : description.with_role(Role::Cpu)) {
        const std::uint64_t in_a_second = seconds(1).count() / step.length().count();
        const double ipc =
            static_cast<double>(in_a_second) / static_cast<double>(description.frequency_of(*cpu).count());
        constexpr double least_ipc = 0.01;
        constexpr double greatest_ipc = 16;
        config.settings.push_back(
            parse_setting(fmt::format("{}.ipc={:.3f}", cpu->name, std::clamp(ipc, least_ipc, greatest_ipc))));
    }
    return config;
}

}  // namespace tracefab
