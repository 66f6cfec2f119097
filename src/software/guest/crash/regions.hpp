// The memory that a guest's device tree reserves for each TMC, in which Linux 7.3 keeps the trace of a panic.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/description/description.hpp"

namespace tracefab::guest {

struct CrashRegion {
    static constexpr std::uint64_t alignment = 64 * kibibyte;  ///< The largest page that a kernel may have.

    const ComponentDescription* sink = nullptr;
    Address trace{};
    std::uint64_t trace_size = 0;
    Address metadata{};  ///< Its size is `alignment`.
};

/// They lie at the top of the kernel's RAM. A sink gets none if its buffer would take too much of that.
std::vector<CrashRegion> crash_regions_for(const PlatformDescription& platform);

}  // namespace tracefab::guest
