#include "software/guest/crash/regions.hpp"

#include "qemu/guest/wire.hpp"

namespace tracefab::guest {
namespace {

std::uint64_t trace_size_of(const ComponentDescription& sink) {
    constexpr std::uint64_t linuxs_default = mebibyte;
    const std::uint64_t size = sink.find_parameter(sink.type->is_etr() ? "buffer_size" : "size").value_or(0);
    return size != 0 ? round_up(size, 4 * kibibyte) : linuxs_default;
}

}  // namespace

std::vector<CrashRegion> crash_regions_for(const PlatformDescription& platform) {
    constexpr std::uint64_t most_reserved = 64 * mebibyte;
    std::vector<CrashRegion> regions;
    std::uint64_t reserved = 0;
    for (const ComponentDescription* sink : platform.with_role(Role::Sink)) {
        if (sink->type->registers != RegisterMap::Tmc) {
            continue;
        }
        const std::uint64_t size = trace_size_of(*sink);
        const std::uint64_t room = round_up(size, CrashRegion::alignment);
        if (reserved + room + CrashRegion::alignment <= most_reserved) {
            reserved += room + CrashRegion::alignment;
            const Address base = qemu::guest_ram_base + (qemu::window_offset - reserved);
            regions.push_back({sink, base, size, base + room});
        }
    }
    return regions;
}

}  // namespace tracefab::guest
