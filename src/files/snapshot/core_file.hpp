// What a snapshot says in the file of a core.
#pragma once

#include <filesystem>

#include "files/elf/image_cache.hpp"
#include "files/snapshot/ini_file.hpp"
#include "files/snapshot/snapshot.hpp"

namespace tracefab {

CoreKind kind_of_core(const IniFile& core, const Etm4Registers& tracer);

/// Adds its dumps to the snapshot's. Snapshots often travel without some of their code, so a file that is absent or
/// short is an InputError only if `must_be_whole`.
void read_dumps(const std::filesystem::path& folder, const IniFile& core, CpuId cpu, bool must_be_whole,
                ImageCache& images, Snapshot& snapshot);

}  // namespace tracefab
