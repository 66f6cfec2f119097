#include "software/linux/progress_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "text/wording.hpp"

namespace tracefab::os {
namespace {

constexpr std::chrono::seconds first_after{1};
constexpr std::chrono::milliseconds period{250};

std::string rough_host_time(double seconds_left) {
    constexpr double minute = 60;
    constexpr double hour = 60 * minute;
    if (seconds_left < 2 * minute) {
        return fmt::format("{:.0f} s", std::ceil(seconds_left));
    }
    return seconds_left < 2 * hour ? fmt::format("{:.0f} min", seconds_left / minute)
                                   : fmt::format("{:.0f} h", seconds_left / hour);
}

/// Such as "60 s simulated, 25% done, about 36 s left".
std::string progress_text(Time simulated, double share_done, std::chrono::duration<double> elapsed) {
    std::string text = rounded_time(simulated) + " simulated";
    if (share_done > 0 && share_done < 1) {
        text += fmt::format(", {:.0f}% done, about {} left", std::floor(100 * share_done),
                            rough_host_time(elapsed.count() * (1 - share_done) / share_done));
    }
    return text;
}

}  // namespace

ProgressLine::ProgressLine() : next_(began_ + first_after) {}

void ProgressLine::show(Time simulated, double share_done) {
    const Clock::time_point now = Clock::now();
    next_ = now + period;
    line_.draw(progress_text(simulated, share_done, now - began_));
}

}  // namespace tracefab::os
