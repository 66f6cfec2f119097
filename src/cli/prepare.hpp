// What the flag --prepare fetches from Debian's archive.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "workload/capture/qemu_finder.hpp"

namespace tracefab::cli {

inline constexpr Flag mirror_flag{"mirror", "URL", "With --prepare: Debian's archive (default: the one that apt uses)"};

/// Runs one of the scripts that fetch. If that fails, it has said why, and this process ends as it did.
void run_preparation(const Arguments& arguments, const std::filesystem::path& script, std::vector<std::string> words);

/// Fetches Debian 12's package, unless each QEMU that is wanted can be found. Says which will be used.
void prepare_qemu(const Arguments& arguments, std::string_view package, std::span<const QemuWanted> wanted);

}  // namespace tracefab::cli
