#pragma once

#include <filesystem>

#include "batch/sweep/results.hpp"

namespace tracefab::html {

/// results.html: a map for two paths, and otherwise curves along the last.
void write_sweep_page(const std::filesystem::path& file, const sweep::Results& results);

}  // namespace tracefab::html
