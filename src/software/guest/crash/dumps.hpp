// The trace that a guest's kernel has left in reserved memory as it panicked.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "host/binary_file.hpp"
#include "software/findings.hpp"
#include "software/guest/crash/regions.hpp"

namespace tracefab::guest {

/// Writes into `folder` what the next boot would read from each /dev/crash_SINK, and returns the names of those files.
/// The metadata goes into the findings, whose section must be there. `ram` is the guest's, which has ended.
std::vector<std::filesystem::path> save_crash_dumps(std::span<const CrashRegion> regions, ByteView ram,
                                                    const std::filesystem::path& folder, Findings& findings);

}  // namespace tracefab::guest
