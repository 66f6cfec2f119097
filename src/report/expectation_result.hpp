#pragma once

#include <span>
#include <string>

#include "config/json.hpp"

namespace tracefab {

struct ExpectationResult {
    std::string path;
    Place place;  ///< For people only: report.json must not depend on where the config is.
    Json expected;
    Json actual;
    bool passed = false;
    std::string note;  ///< Such as why there is no actual value.
};

/// "FILE:LINE:COLUMN: PATH: expected 1, actual 2".
std::string expected_against_actual(const ExpectationResult& result);
Json expectations_json(std::span<const ExpectationResult> results);

}  // namespace tracefab
