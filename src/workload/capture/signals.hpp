#pragma once

#include <vector>

#include "qemu/capture/linux_calls.hpp"
#include "workload/capture/mark.hpp"

namespace tracefab {

/// The signals that tasks of the tree have sent to one process, and that it has not yet acted on.
class CapturedSignals {
public:
    struct Sent {
        int signal;
        TaskId thread;  ///< Zero if any thread may take it.
        bool to_group;  ///< So it may not have been meant for this process.
        Mark by;
    };

    void set_action(std::uint64_t signal, qemu::SignalAction action);
    /// A child has the same actions, and no signal.
    CapturedSignals for_child() const;
    void exec() { caught_ = 0; }

    void send(const Sent& sent);
    /// The thread acts on one of these signals. Returns who may have sent it.
    Marks take(qemu::SignalSet signals, TaskId thread);

    /// Who may have sent the signal that it died of.
    Marks killers() const;

private:
    bool is_fatal(int signal) const;

    qemu::SignalSet caught_ = 0;
    qemu::SignalSet ignored_ = 0;
    std::vector<Sent> pending_;  ///< Oldest first.
};

}  // namespace tracefab
