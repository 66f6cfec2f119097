#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/ledger/loss.hpp"

namespace tracefab {

/// Instructions that software believed to be traced, while their tracer had forgotten that it was enabled. They count
/// as SyncPoint::position does.
struct Lapse {
    static constexpr std::uint64_t open = UINT64_MAX;

    std::uint64_t first = 0;
    std::uint64_t end = open;
    Loss cause = Loss::PowerDown;
};

class LapseLog {
public:
    /// The tracer was enabled when it was reset.
    void begin(std::uint64_t position, Loss cause) { lapses_.push_back({position, Lapse::open, cause}); }
    /// Software has switched it on or off.
    void end(std::uint64_t position) {
        if (is_open()) {
            lapses_.back().end = position;
        }
    }

    bool is_open() const { return !lapses_.empty() && lapses_.back().end == Lapse::open; }
    const std::vector<Lapse>& all() const { return lapses_; }

private:
    std::vector<Lapse> lapses_;
};

}  // namespace tracefab
