#pragma once

#include "report/run_report.hpp"
#include "run/installation.hpp"
#include "run/run_config.hpp"

namespace tracefab {

/// Does one run, and replaces the results in config.out with its own. Bad input is an InputError, which leaves that
/// folder as it was.
RunReport run(const RunConfig& config, const Installation& installation);

}  // namespace tracefab
