// The options of a guest, which are the flags of `tracefab linux` and the keys of a config's "linux" alike.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "software/guest/guest.hpp"

namespace tracefab {

/// The values that the option of this name was given.
using OptionValues = std::function<std::vector<Json>(std::string_view name)>;

/// Lays them over the request: one that may repeat adds to it, and any other replaces. Paths start at `folder`.
void read_guest_options(const OptionValues& values_of, const std::filesystem::path& folder, guest::Request& request);

/// One word is the shell's to read. Several are a program and its arguments.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace tracefab
