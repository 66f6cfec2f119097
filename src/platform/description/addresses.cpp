#include "platform/description/addresses.hpp"

#include <fmt/core.h>

#include <map>

#include "tracefab/system/memory.hpp"
#include "tracefab/system/rom_table.hpp"

namespace tracefab {
namespace {

InputError address_error(const ComponentDescription& component, const std::string& cause) {
    return component.base_place.error(fmt::format("{} at {:#x} {}", component.name, raw(*component.base), cause));
}

void check_page(const ComponentDescription& component, const ComponentDescription& memory) {
    const std::uint64_t base = raw(*component.base);
    if (base >= physical_space_size) {
        throw address_error(component, "is out of range; addresses have 48 bits");
    }
    if (base % RegisterFile::page_size != 0) {
        throw address_error(component, "is unaligned; its registers fill a page, so use a multiple of 0x1000");
    }
    const auto range = memory.params<MemoryParams>();
    if (*component.base >= range.base && *component.base - range.base < range.size) {
        throw address_error(component, fmt::format("overlaps the memory, {1:#x} to {2:#x}; move it, or change {0}.base",
                                                   memory.name, raw(range.base), raw(range.base) + range.size - 1));
    }
}

void check_window(const ComponentDescription& owner, const Window& window, const PlatformDescription& platform) {
    const auto refuse = [&](const std::string& cause) {
        throw owner.place.error(fmt::format("the ports of {0}, {1:#x} to {2:#x}, {3}; change {0}.{4}", owner.name,
                                            raw(window.base), raw(window.base) + window.size - 1, cause,
                                            owner.type->window.base_parameter));
    };
    if (raw(window.base) + window.size > physical_space_size) {
        refuse("end beyond 48 bits of address");
    }
    for (const ComponentDescription& other : platform.components) {
        const std::optional<Window> second = other.type->role == Role::Memory
                                                 ? Window{Address{other.parameter("base")}, other.parameter("size")}
                                                 : other.window();
        if ((other.base && window.contains(*other.base)) || (&other != &owner && second && window.overlaps(*second))) {
            refuse("overlap " + other.name);
        }
    }
}

void check_rom_entries(const ComponentDescription& table, const PlatformDescription& platform) {
    unsigned entries = 0;
    for (const ComponentDescription& component : platform.components) {
        if (!component.base || &component == &table) {
            continue;
        }
        if (!RomTable::can_reach(*table.base, *component.base)) {
            throw address_error(component, fmt::format("is out of reach of {}; move it to within 2 GiB of {:#x}",
                                                       table.name, raw(*table.base)));
        }
        if (++entries > rom::entry.count) {
            throw table.place.error(
                fmt::format("a ROM table lists at most {} components; remove {}", rom::entry.count, table.name));
        }
    }
}

}  // namespace

void check_addresses(const PlatformDescription& platform) {
    const ComponentDescription& memory = *platform.first(Role::Memory);
    if (memory.parameter("base") + memory.parameter("size") > physical_space_size) {
        throw memory.place.error(
            fmt::format("{0} ends beyond 48 bits of address; lower {0}.base or {0}.size", memory.name));
    }
    std::map<Address, const ComponentDescription*> pages;
    for (const ComponentDescription& component : platform.components) {
        if (!component.base) {
            continue;
        }
        check_page(component, memory);
        if (const std::optional<Window> window = component.window()) {
            check_window(component, *window, platform);
        }
        if (const auto [page, is_new] = pages.emplace(*component.base, &component); !is_new) {
            throw address_error(component, fmt::format("overlaps {} ({}); give each a 4 KiB page of its own",
                                                       page->second->name, page->second->base_place.text()));
        }
    }
    if (const ComponentDescription* table = platform.first(Role::RomTable)) {
        check_rom_entries(*table, platform);
    }
}

}  // namespace tracefab
