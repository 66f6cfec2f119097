// A sysfs session's "flush_at": an instruction makes its ETM raise an event, which the CTIs carry to the sink's
// FLUSHIN.
#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "config/json.hpp"
#include "files/elf/mapping.hpp"
#include "software/linux/coresight/arm/cti_driver.hpp"
#include "software/linux/coresight/paths.hpp"

namespace tracefab::os {

struct FlushTrigger {
    Json target;                              ///< A function's name, or an address.
    std::map<std::size_t, CtiChannels> ctis;  ///< By their indices in the platform.

    /// Throws InputError unless it is an address, or just one function of that code.
    Address address_in(std::span<const Mapping> code) const;
};

/// The paths have one sink. Throws InputError if a wire is missing.
FlushTrigger plan_flush_trigger(const PlatformDescription& firmware, std::span<const Path> paths, const Json& target);

}  // namespace tracefab::os
