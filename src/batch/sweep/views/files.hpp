#pragma once

#include <filesystem>

#include "batch/sweep/results.hpp"

namespace tracefab::sweep {

/// Each has the points that have run.
void write_results_csv(const std::filesystem::path& file, const Results& results);
void write_results_json(const std::filesystem::path& file, const Results& results);

}  // namespace tracefab::sweep
