#pragma once

#include <chrono>
#include <string>

#include "host/status_line.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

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

/// Such as "60 s simulated, 25% done, about 36 s left".
std::string progress_text(Time simulated, double share_done, std::chrono::duration<double> elapsed);

}  // namespace tracefab
