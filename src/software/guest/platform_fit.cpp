#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "config/quantities.hpp"
#include "platform/description/addresses.hpp"
#include "platform/description/core_units.hpp"
#include "qemu/guest/wire.hpp"
#include "software/guest/cpu_model.hpp"
#include "software/guest/guest.hpp"
#include "software/guest/guest_time.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::guest {
namespace {

void check_fit(const PlatformDescription& platform, const Place& place) {
    const std::vector<const ComponentDescription*> cpus = platform.with_role(Role::Cpu);
    if (cpus.front()->params<CpuParams>().isa != CpuParams::InstructionSet::Aarch64) {
        throw place.error("a guest is an arm64 kernel, and this platform is not Arm's");
    }
    if (cpus.size() > qemu::most_guest_cpus) {
        throw place.error(fmt::format("a guest can have at most {} CPUs", qemu::most_guest_cpus));
    }
    if (platform.with_role(Role::SystemSource).size() > qemu::most_guest_stms) {
        throw place.error(fmt::format("a guest can have at most {} STMs", qemu::most_guest_stms));
    }
    if (constexpr std::size_t pages = (qemu::uart_offset - qemu::window_offset) / RegisterFile::page_size;
        platform.components.size() > pages) {
        throw place.error(fmt::format("a guest can have at most {} components", pages));
    }
    for (const ComponentDescription& each : platform.components) {
        // No arm64 kernel has a driver for RISC-V's funnel.
        const bool is_bound =
            !each.type->binding.compatibles.empty() && each.type->inputs.protocol != Protocol::AtbOrMessages;
        if (each.base && each.type->is_on_trace_path() && !is_bound) {
            throw each.place.error(
                fmt::format("Linux could not program {}, since its type has no binding for a device tree", each.name));
        }
    }
    for (const auto& entry : platform.schedule) {
        const PowerSwitch& change = entry.second;
        if (change.target == PowerSwitch::Target::Core && change.action != PowerSwitch::Action::Reset) {
            throw change.place.error("a guest switches its own CPUs; write to /sys/devices/system/cpu/cpuN/online");
        }
        if (change.action == PowerSwitch::Action::SetFrequency &&
            std::ranges::count(cpus, change.index, &ComponentDescription::clock) != 0) {
            throw change.place.error("QEMU runs a guest's CPUs at one speed, so their clock cannot change");
        }
    }
}

/// Rounded up, since a CPU of the model can wait for the guest's clock but could not catch up with it.
Thousandths ipc_at(InstructionTime step, Frequency clock) {
    constexpr double least = 10;
    constexpr double greatest = 16'000;
    const std::uint64_t in_a_second = seconds(1).count() / step.length().count();
    const double ipc = 1000 * static_cast<double>(in_a_second) / static_cast<double>(clock.count());
    return Thousandths{static_cast<std::uint64_t>(std::ceil(std::clamp(ipc, least, greatest)))};
}

}  // namespace

void Guest::fit(PlatformDescription& platform, const Place& place, Settings& settings) const {
    check_fit(platform, place);
    check_cores_alike(platform);
    // A real driver can be steered only through the device tree.
    using Buffer = os::DriverParams::EtrBuffer;
    os::DriverParams driver;
    apply_settings(settings, "driver", driver);
    std::erase_if(settings, [](const Setting& setting) { return setting.path == "driver.etr_buffer"; });
    const InstructionTime step = instruction_time_for(platform);
    for (ComponentDescription& component : platform.components) {
        if (component.type->is_etr() && driver.etr_buffer != Buffer::Auto) {
            component.set_parameter("scatter_gather", driver.etr_buffer == Buffer::ScatterGather ? 1 : 0);
        } else if (component.type->role == Role::Memory) {
            component.set_parameter("base", raw(qemu::guest_ram_base));
            component.set_parameter("size", qemu::window_offset);
        } else if (component.type->role == Role::Timestamps && has_ete(platform)) {
            // An ETE's timestamps are the count of its CPU's own timer, by which perf tells the time.
            component.clock = component.second_clock = platform.clocks.size();
            platform.clocks.push_back({format_frequency(qemu::counter_clock), qemu::counter_clock});
        } else if (component.find_parameter("runtime_pm") == 1U) {
            // A guest has no power controller with which to switch it on.
            component.set_parameter("starts_on", 1);
        } else if (component.type->role == Role::Cpu) {
            component.set_parameter("ipc", ipc_at(step, platform.frequency_of(component)).count());
        }
    }
    check_addresses(platform);
}

}  // namespace tracefab::guest
