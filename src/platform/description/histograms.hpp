// A latency that is written as a histogram: "100 ns: 90, 200 ns-400 ns: 9, 2 us: 1", or an object of the same bins.
#pragma once

#include <string>
#include <string_view>

#include "config/json.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/system/latency_histogram.hpp"

namespace tracefab {

/// By its form alone, which no single time has.
bool is_histogram(const Json& value);

/// Checks it against the parameter's range. Errors name it as OWNER.PARAMETER.
LatencyHistogram parse_histogram(std::string_view owner, const ParameterInfo& info, const Json& value);

Time mean_of(const LatencyHistogram& histogram);

/// What parse_histogram() reads back as the same.
std::string histogram_text(const LatencyHistogram& histogram);

}  // namespace tracefab
