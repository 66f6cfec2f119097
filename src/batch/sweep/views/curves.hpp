#pragma once

#include "batch/sweep/results.hpp"
#include "report/html/markup.hpp"

namespace tracefab::html {

/// A chart for each measure that is worth one, with a curve for each combination of the other values.
Markup sweep_curves(const sweep::Results& results);

}  // namespace tracefab::html
