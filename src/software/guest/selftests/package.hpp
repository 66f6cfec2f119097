// The CoreSight tests in the prepared package of perf, and how they get into a guest.
#pragma once

#include <string>
#include <vector>

#include "software/guest/boot_files.hpp"
#include "software/guest/selftests/cases.hpp"

namespace tracefab::guest {

/// Those of these names, or all if there are none. Throws InputError for an unknown name or an incomplete cache.
std::vector<SelftestScript> find_selftests(const Release& release, const std::vector<std::string>& names);

/// Adds the tests and all that they need. Our own scripts lie in the folder `ours`.
void add_selftests(BootFiles& boot, const Release& release, const std::filesystem::path& ours);

/// Shell text that runs `command`, and then the scripts unless that failed.
std::string selftest_command(const std::string& command, std::span<const SelftestScript> scripts);

}  // namespace tracefab::guest
