// Turns the names in a session's request into paths. A name that will not do is an InputError at its place.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "config/place.hpp"
#include "software/linux/coresight/paths.hpp"

namespace tracefab::os {

/// `role` is that of a sink or of a source.
const ComponentDescription& device_named(const PlatformDescription& firmware, Role role, std::string_view name,
                                         const Place& place);

/// A path from each source that reaches the sink, or its default sink if that is null.
/// There is at least one, and they are in order of CPU.
std::vector<Path> paths_to(const PlatformDescription& firmware, const ComponentDescription* sink, const Place& place);

/// Throws InputError if there are several RISC-V encoders, and their messages would not tell which is which.
void check_src_bits(std::span<const Path> paths, const RvtraceParams& asked, const Place& place);

/// Gives the paths their trace IDs, and drops those that get none. Returns a warning that names them, if there are any.
/// Throws InputError if that leaves no path.
std::optional<std::string> give_trace_ids(std::vector<Path>& paths, const DriverParams& driver, const Place& place);

}  // namespace tracefab::os
