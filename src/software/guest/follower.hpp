#pragma once

#include <deque>
#include <span>

#include "machine/machine.hpp"
#include "software/guest/core_window.hpp"
#include "software/guest/flow.hpp"
#include "software/guest/lanes.hpp"
#include "software/guest/link.hpp"
#include "software/guest/register_window.hpp"
#include "software/guest/verdict/chronicle.hpp"
#include "software/guest/verdict/poll_watch.hpp"

namespace tracefab::guest {

/// Makes the model do what the guest has done, at the time at which it did it. It is the only software on the machine.
class Follower {
public:
    /// Make it during elaboration. The ETR then writes into the guest's RAM.
    Follower(Platform& platform, Machine& machine, Link& link, Chronicle& chronicle);

    /// Call these from the thread of the machine's first processor.
    void publish() { window_.publish(); }
    void follow(std::span<const qemu::News> chunk);
    /// Runs what it has held back.
    void catch_up();

    std::uint64_t instructions() const { return instructions_; }
    Time guest_time() const { return guest_time_; }
    /// A read of an ETR's RRD waits for the memory, and so does a barrier for a TRBE. A store may wait for an STM.
    bool is_in_access() const { return is_in_access_; }
    const std::string& aborted_at() const { return window_.aborted_at(); }

private:
    /// Of one register, in a row.
    struct Reads {
        std::uint32_t offset = 0;
        std::uint64_t repeats = 0;
    };

    void follow_other(const qemu::News& news);
    void follow_clock(const qemu::News& news);
    void run_lanes();
    void follow_code(const qemu::News& news);
    void notice_long_poll(const qemu::News& access);
    void access(const qemu::News& news);
    void store_stimulus(const qemu::News& news);
    void access_system_register(const qemu::News& news);
    void execute_barrier(const qemu::News& news);
    void switch_core(CpuId cpu, bool is_on);
    /// Only while the guest stands still.
    void follow_tracers();
    void answer();
    void answer_for_cores(std::optional<CpuId> sleeper = {});

    Machine& machine_;
    Link& link_;
    Chronicle& chronicle_;
    PollWatch poll_watch_;
    RegisterWindow window_;
    CoreWindow cores_;
    Lanes lanes_;
    std::deque<Flow> flows_;
    std::vector<const TraceEncoder*> tracers_;  ///< By CPU; null if it has none.
    std::vector<Reads> reads_;                  ///< By CPU.
    std::vector<Window> stimuli_;               ///< By STM.
    std::uint64_t instructions_ = 0;
    Time guest_time_;  ///< Of the CPU that last told it.
    bool is_in_access_ = false;
};

}  // namespace tracefab::guest
