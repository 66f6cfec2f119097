#pragma once

#include <cstdint>
#include <vector>

#include "platform/platform.hpp"
#include "report/activity.hpp"

namespace tracefab {

/// Samples links and buffers, ever less often as they go on changing, so that a long run has few samples too.
class ActivityProbe final : public Probe {
public:
    ActivityProbe(const Platform& platform, Scheduler& scheduler);

    Time look(Time time, Time quiet_until) override;
    /// Takes a last look, and no more after it.
    Activity finish(Time now);

private:
    struct WatchedLink {
        const WiredLink* link;
        LinkLoad load;  ///< Up to the present window.
    };

    struct WatchedBuffer {
        Component* component;
        FillHistory history;
        std::uint64_t level = 0;
    };

    Time interval() const;
    bool look_at_buffers(Time time);
    void close_window(Time time);

    const Platform& platform_;
    const Scheduler& scheduler_;
    std::vector<WatchedLink> links_;
    std::uint64_t transfers_ = 0;  ///< Of them all, at the last look.
    std::vector<WatchedBuffer> buffers_;
    std::uint64_t changes_ = 0;  ///< Looks that found something new.
    Time window_start_;
};

}  // namespace tracefab
