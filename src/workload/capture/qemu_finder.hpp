// Finds a QEMU that can load one of our plugins.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// QEMU splits options at commas, and reads two as one.
std::string with_commas_doubled(const std::string& text);

using QemuRelease = std::array<int, 3>;

struct Qemu {
    std::filesystem::path program;  ///< Absolute, as is the plugin.
    std::filesystem::path plugin;
    QemuRelease release{};

    /// Such as "QEMU 7.2.22".
    std::string name() const;
    /// The value of -plugin. `arguments` are NAME=VALUE, with commas between them.
    std::string plugin_option(const std::string& arguments) const;
    /// As it hands it to the program.
    bool reverses_environment() const { return release < QemuRelease{8, 1}; }
    /// Left to itself, it loads a program wherever the host's randomisation has room.
    bool has_random_layout() const { return release >= QemuRelease{8, 1}; }
    /// Offers programs a vDSO.
    bool has_vdso() const { return release >= QemuRelease{8, 2}; }
};

struct QemuWanted {
    std::vector<std::string> names;  ///< The usual one first.
    std::filesystem::path plugin;
    std::string prepare_command;
    /// Why a release will not do, or nothing.
    std::string_view (*objection_to)(QemuRelease release);
};

QemuWanted qemu_user_for(const Isa& isa, const std::filesystem::path& plugin);

/// Where a --prepare command puts Debian 12's `package`. Throws InputError if the user has no cache.
std::filesystem::path prepared_qemu_folder(std::string_view package);
inline constexpr std::string_view qemu_user_package = "qemu-user";
inline constexpr std::string_view qemu_system_package = "qemu-system-arm";

/// The first in PATH that loads the plugin, or else a prepared one. Throws InputError with the fault of each.
Qemu find_qemu(const QemuWanted& wanted);

}  // namespace tracefab
