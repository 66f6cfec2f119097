// What a guest leaves behind.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "software/guest/boot_files.hpp"
#include "software/guest/ending.hpp"
#include "software/guest/qemu_system.hpp"

namespace tracefab::guest {

/// Whether the guest has come as far as to load the drivers.
bool has_booted(QemuSystem& qemu);

/// For a QEMU that has ended. `why_stopped` is empty unless it was we who ended it.
Ending judge_ending(QemuSystem& qemu, const std::string& why_stopped);

/// The kernel's own copy; or if it did not live to send that, what it had put on the console.
std::string kernel_log_of(QemuSystem& qemu);

struct Collected {
    std::vector<std::filesystem::path> saved;                  ///< Within the folder, in order.
    std::map<std::string, std::filesystem::path> guest_files;  ///< As BootFiles::root, with those that were saved.
    std::vector<std::string> warnings;
};

/// Puts into `folder` what the command made or changed in its own, and under symfs/ the code that its recordings name.
/// A file that has one of the names `ours` is renamed.
Collected collect_files(const std::filesystem::path& archive, const BootFiles& boot,
                        const std::filesystem::path& folder, std::set<std::filesystem::path> ours);

}  // namespace tracefab::guest
