// The folder of program images that perf's --symfs option names.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "files/elf/mapping.hpp"

namespace tracefab {

/// Where perf looks for the kernel, within the folder.
inline constexpr const char* kernel_image_path = "/vmlinux";

/// The path made absolute from the root, and free of "." and "..".
std::filesystem::path image_path(const std::string& path);

/// Where the image that a task knew as `path` lies: always inside `symfs`.
std::filesystem::path symfs_file(const std::filesystem::path& symfs, const std::string& path);

/// Where perf looks for a vDSO with that build ID, which is in hexadecimal.
std::filesystem::path vdso_file(const std::filesystem::path& symfs, const std::string& id);

/// Creates the folder, with the file of each mapping in it.
void write_symfs(const std::filesystem::path& symfs, std::span<const Mapping> mappings);

}  // namespace tracefab
