#pragma once

#include <chrono>

#include "host/status_line.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// Tells how a long run is getting on.
class ProgressLine {
public:
    using Clock = std::chrono::steady_clock;

    ProgressLine();

    bool is_due() const { return line_.is_seen() && Clock::now() >= next_; }
    /// A share of zero gives no estimate.
    void show(Time simulated, double share_done);

private:
    StatusLine line_;
    Clock::time_point began_ = Clock::now();
    Clock::time_point next_;
};

}  // namespace tracefab::os
