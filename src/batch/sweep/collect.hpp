// What the journal says of a plan. Nothing here runs a point.
#pragma once

#include <filesystem>
#include <vector>

#include "batch/sweep/folder.hpp"

namespace tracefab::sweep {

/// Every `count`th piece of the work.
struct Shard {
    std::size_t number = 1;  ///< From 1. Zero is the last again, for batch systems that count from there.
    std::size_t count = 1;

    bool has(std::size_t piece) const { return (piece + 1) % count == number % count; }
};

/// The shard's points that can run now and have not. A search has more once these have results.
std::vector<Point> points_to_run(const Plan& plan, const Journal& journal, Shard shard);

/// The rows point into the folder's journal.
Results collect(const Plan& plan, const Folder& folder);

}  // namespace tracefab::sweep
