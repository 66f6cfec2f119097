#include "batch/sweep/views/measure_units.hpp"

#include <fmt/core.h>

#include <cmath>

#include "text/wording.hpp"

namespace tracefab::sweep {
namespace {

/// As "bytes.lost" and "components.tmc_etf0.peak_bytes" count bytes.
bool counts_in(std::string_view path, std::string_view unit) {
    return path.ends_with(unit) || path.substr(0, path.find('.')) == unit;
}

}  // namespace

std::string measure_title(std::string_view path) {
    for (const std::string_view unit : {"instructions", "cycles"}) {
        if (counts_in(path, unit)) {
            return fmt::format("{} ({})", path, unit);
        }
    }
    return std::string(path);
}

std::string amount_text(std::string_view path, double amount) {
    constexpr double largest = 1e16;  // In nanoseconds, it still fits a Time.
    if (path.ends_with("slowdown") || path.ends_with("overhead") || path.ends_with("share") ||
        path.ends_with("share_captured")) {
        return rounded_number(100 * amount) + "%";
    }
    if (amount >= 0 && amount < largest) {
        if (path.ends_with("_ns")) {
            return rounded_time(nanoseconds(static_cast<std::uint64_t>(std::round(amount))));
        }
        if (counts_in(path, "bytes") || path.ends_with("size")) {
            return rounded_size(static_cast<std::uint64_t>(std::round(amount)));
        }
    }
    return rounded_number(amount);
}

}  // namespace tracefab::sweep
