#pragma once

#include <filesystem>

#include "workload/import/importer.hpp"

namespace tracefab::decode {

/// Whether it is a folder or a perf.data, and so for import_trace().
bool holds_trace(const std::filesystem::path& path);

/// Makes a recording of all that decode_folder() finds. Throws InputError.
imports::Result import_trace(const imports::Options& options);

}  // namespace tracefab::decode
