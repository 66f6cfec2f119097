// What `perf record --kcore` keeps of the kernel, in a folder beside its data.
#pragma once

#include <filesystem>
#include <vector>

#include "files/elf/mapping.hpp"

namespace tracefab::perf {

/// The file with the records: `path` itself, or the one inside it if it is such a recording's folder.
std::filesystem::path data_file(const std::filesystem::path& path);

/// The code of the kernel and its modules, as images that have kallsyms' functions for symbols. None without --kcore.
std::vector<Mapping> read_kcore(const std::filesystem::path& recording);

}  // namespace tracefab::perf
