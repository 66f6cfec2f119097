#pragma once

#include <span>
#include <string>

#include "report/sweep_results.hpp"

namespace tracefab::sweep {

/// A map of outcomes if two paths vary, or else a table; then what --find found, and the totals.
std::string summary_of(const Results& results);

/// Such as "a.size=1KiB, b.width=32", for as many paths as there are values.
std::string assignments(std::span<const std::string> paths, std::span<const Value> values);

}  // namespace tracefab::sweep
