#pragma once

#include "batch/sweep/results.hpp"
#include "report/html/markup.hpp"

namespace tracefab::html {

/// A cell for each pair of values, coloured by its worst outcome. The results must have two paths, and no search.
Markup sweep_map(const sweep::Results& results);

}  // namespace tracefab::html
