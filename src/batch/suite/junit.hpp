#pragma once

#include <span>
#include <string>

#include "batch/suite/suite.hpp"

namespace tracefab {

/// JUnit XML, well-formed whatever bytes the results hold. It has no durations, so the same input gives the same text.
std::string junit_xml(std::span<const TestResult> results);

}  // namespace tracefab
