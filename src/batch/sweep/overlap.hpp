// Wildcards and named values let two paths of a sweep reach the same parameter.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "batch/sweep/knob.hpp"

namespace tracefab::sweep {

/// Throws InputError if one of the knobs sets only unused clocks and what the others overrule, since its points would
/// all be the same. They are given in the order in which they are turned.
void refuse_idle_knobs(std::span<const Knob* const> knobs, const std::set<std::string>& unused_clocks);

/// Warnings of each --set that a knob's wildcards overrule, where an exception may have been meant.
std::vector<std::string> overruled_flags(const Settings& settings, std::span<const Knob* const> knobs,
                                         Platforms platforms);

}  // namespace tracefab::sweep
