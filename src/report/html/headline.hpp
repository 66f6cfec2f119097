#pragma once

#include <cstdint>
#include <string>

#include "platform/description/description.hpp"
#include "report/run_report.hpp"

namespace tracefab::html {

/// The one thing to know of a run, such as "31% lost: tmc_etr0 wrapped at 4.20 ms".
struct Headline {
    enum class Tone : std::uint8_t { Good, Doubtful, Bad };

    Tone tone = Tone::Good;
    std::string text;
};

Headline headline_of(const RunReport& report, const PlatformDescription& platform);

}  // namespace tracefab::html
