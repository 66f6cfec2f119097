#pragma once

#include <cstdint>
#include <optional>

#include "workload/generate/workload_script.hpp"

namespace tracefab::workload {

/// Throws InputError, at the step to blame, if the script would never end or would be too large to generate.
void check_bounds(const Script& script, std::optional<std::uint64_t> max_instructions);

}  // namespace tracefab::workload
