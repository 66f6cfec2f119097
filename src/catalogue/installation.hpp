#pragma once

#include <filesystem>
#include <string>

#include "catalogue/component_types.hpp"

namespace tracefab {

/// What comes with the program. A build folder is laid out like an installation.
struct Installation {
    std::filesystem::path prefix;
    ComponentTypes types = shipped_types();
    std::string program = "tracefab";  ///< As the commands that we print call it.

    std::filesystem::path platforms() const { return prefix / "share/tracefab/platforms"; }
    std::filesystem::path traces() const { return prefix / "share/tracefab/traces"; }
    std::filesystem::path capture_plugin() const { return prefix / "lib/tracefab/qemu_capture.so"; }
    std::filesystem::path guest_plugin() const { return prefix / "lib/tracefab/qemu_guest.so"; }
    std::filesystem::path guest_init() const { return prefix / "share/tracefab/guest-init"; }
    std::filesystem::path prepare_linux() const { return prefix / "share/tracefab/prepare-linux"; }
    std::filesystem::path prepare_qemu() const { return prefix / "share/tracefab/prepare-qemu"; }
};

}  // namespace tracefab
