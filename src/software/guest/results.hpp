// What a guest leaves behind.
#pragma once

#include <string>

#include "software/guest/collector.hpp"
#include "software/guest/ending.hpp"
#include "software/guest/qemu_system.hpp"

namespace tracefab::guest {

/// Whether the guest has come as far as to load the drivers.
bool has_booted(QemuSystem& qemu);

/// For a QEMU that has ended. `why_stopped` is empty unless it was we who ended it.
Ending judge_ending(QemuSystem& qemu, const std::string& why_stopped);

/// The kernel's own copy; or if it did not live to send that, what it had put on the console.
std::string kernel_log_of(QemuSystem& qemu);

}  // namespace tracefab::guest
