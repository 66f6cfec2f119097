#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// One line on standard error, if that is a terminal, that tells how a long run is getting on. It goes with this
/// object.
class ProgressLine {
public:
    using Clock = std::chrono::steady_clock;

    ProgressLine();
    ~ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    bool is_due() const { return is_on_terminal_ && Clock::now() >= next_; }
    /// A share of zero gives no estimate.
    void show(Time simulated, double share_done);

private:
    void draw(const std::string& text);

    bool is_on_terminal_;
    Clock::time_point began_ = Clock::now();
    Clock::time_point next_;
    std::size_t width_ = 0;
};

/// Such as "60 s simulated, 25% done, about 36 s left".
std::string progress_text(Time simulated, double share_done, std::chrono::duration<double> elapsed);

}  // namespace tracefab
