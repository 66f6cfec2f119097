#include "platform/device_tree/memory_map.hpp"

#include <algorithm>

#include "tracefab/base/registers/register_file.hpp"

namespace tracefab::dt {
namespace {

constexpr std::uint64_t page = RegisterFile::page_size;
constexpr Address end_of_etr_reach{1ULL << 40U};
constexpr Region assumed_bank{Address{2 * gibibyte}, gibibyte};

/// The whole pages of it that an ETR can address.
Region usable_part(const Region& bank) {
    const std::uint64_t end = round_down(raw(bank.base) + std::min(bank.size, end_of_etr_reach - bank.base), page);
    const std::uint64_t base = round_up(raw(bank.base), page);
    return {Address{base}, end > base ? end - base : 0};
}

std::optional<Region> largest_bank(const Tree& tree) {
    std::optional<Region> largest;
    for (const Node* node : tree.root().children) {
        if (node->first_string("device_type") != "memory" || !node->is_okay()) {
            continue;
        }
        for (const Region& bank : regions_of(*node)) {
            if (bank.base < end_of_etr_reach && (!largest || usable_part(bank).size > largest->size)) {
                largest = usable_part(bank);
            }
        }
    }
    return largest;
}

bool holds_registers(const Region& region, const Fabric& fabric) {
    return std::ranges::any_of(fabric.devices, [&](const Device& device) {
        return (device.base && region.contains(*device.base)) || (device.window && region.overlaps(*device.window));
    });
}

}  // namespace

MemoryBank choose_memory(const Tree& tree, const Fabric& fabric) {
    const std::optional<Region> stated = largest_bank(tree);
    if (stated && stated->size != 0) {
        return {*stated};
    }
    MemoryBank bank{{stated.value_or(assumed_bank).base, assumed_bank.size}, !stated, true};
    while (holds_registers(bank.region, fabric)) {
        bank.region.base = bank.region.base + bank.region.size;
        bank.base_is_assumed = true;
    }
    return bank;
}

void place_system_register_etms(Fabric& fabric, const Region& memory) {
    Address last_taken{};
    for (const Device& device : fabric.devices) {
        last_taken = std::max(last_taken, device.base.value_or(Address{}));
        if (device.window) {
            last_taken = std::max(last_taken, device.window->base + (round_up(device.window->size, page) - page));
        }
    }
    for (Device& device : fabric.devices) {
        if (device.is_kept() && device.binding.access == Access::SystemRegisters &&
            !device.type().has_system_registers) {
            last_taken = memory.contains(last_taken + page) ? memory.base + memory.size : last_taken + page;
            device.base = last_taken;
        }
    }
}

}  // namespace tracefab::dt
