// The selftests' part of the report.
#pragma once

#include <vector>

#include "software/findings.hpp"
#include "software/guest/selftests/cases.hpp"

namespace tracefab::guest {

/// Gives each case that failed the verdict on its recordings. The findings must have been audited.
void explain_failures(std::vector<SelftestCase>& cases, const Findings& findings);

/// Adds them to the findings' section and lines. A failure fails the run, and so does the lack of any pass.
void enter_selftests(const std::vector<SelftestCase>& cases, Findings& findings);

}  // namespace tracefab::guest
