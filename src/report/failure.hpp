#pragma once

#include <string>
#include <vector>

#include "report/run_report.hpp"

namespace tracefab {

struct RunFailure {
    std::string path;  ///< Of the expectation, written or usual, that failed; or else "verify" or "software".
    std::string text;
    std::string line = text;  ///< With the place of a written expectation.
};

/// Why the run's exit status is 1; empty if it is 0.
std::vector<RunFailure> failures_of(const RunReport& report);
/// The same, in a line each.
std::vector<std::string> reasons_to_fail(const RunReport& report);

}  // namespace tracefab
