#pragma once

#include <filesystem>

#include "batch/sweep/plan.hpp"

namespace tracefab::sweep {

/// Where --keep puts a point's files, from the sweep's folder. It is named after the point's options, as in
/// "points/tmc_etf0.size=8KiB,seed=2", and no point with other options has the same.
std::filesystem::path kept_folder(const Plan& plan, const Point& point);

}  // namespace tracefab::sweep
