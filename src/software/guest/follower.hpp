#pragma once

#include <deque>
#include <span>

#include "machine/machine.hpp"
#include "software/guest/flow.hpp"
#include "software/guest/guest_time.hpp"
#include "software/guest/link.hpp"
#include "software/guest/register_window.hpp"
#include "software/guest/verdict/chronicle.hpp"
#include "software/guest/verdict/poll_watch.hpp"

namespace tracefab::guest {

/// Makes the model do what the guest has done. It is the only software on the machine, and runs on one thread, as
/// QEMU's CPUs do.
///
/// The model's time is the guest's, and on top of it the time of each access to a register, which QEMU cannot be made
/// to wait for.
class Follower {
public:
    /// Make it during elaboration. The ETR then writes into the guest's RAM.
    Follower(Platform& platform, Machine& machine, Link& link, InstructionTime step, Chronicle& chronicle);

    /// Call these from the thread of the machine's first processor.
    void publish() { window_.publish(); }
    void follow(std::span<const qemu::News> chunk);
    /// Runs what it has held back.
    void catch_up();

    std::uint64_t instructions() const { return instructions_; }
    Time guest_time() const { return step_.length() * instructions_ + slept_; }
    /// Whether it looked for the kernel's clock in vain.
    bool misses_sleeps() const { return has_looked_for_clock_ && link_.board().clock_offset == 0; }
    /// A read of an ETR's RRD waits for the memory.
    bool is_in_access() const { return is_in_access_; }

private:
    void follow_other(const qemu::News& news);
    void pass(Time time);
    void follow_code(const qemu::News& news);
    void notice_long_poll(const qemu::News& access);
    void access(const qemu::News& news);
    void answer();

    Machine& machine_;
    Link& link_;
    InstructionTime step_;
    Chronicle& chronicle_;
    PollWatch poll_watch_;
    RegisterWindow window_;
    std::deque<Flow> flows_;
    std::vector<const TraceEncoder*> tracers_;  ///< By CPU; null if it has none.
    Flow* running_ = nullptr;
    std::uint64_t instructions_ = 0;
    Time slept_;
    Time owed_;  ///< What the model has yet to let pass, before anything else happens.
    std::uint32_t polled_offset_ = 0;
    std::uint64_t polls_ = 0;
    bool has_looked_for_clock_ = false;
    bool is_in_access_ = false;
};

}  // namespace tracefab::guest
