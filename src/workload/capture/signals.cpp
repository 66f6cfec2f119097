#include "workload/capture/signals.hpp"

#include <algorithm>
#include <csignal>
#include <span>

#include "host/lists.hpp"

namespace tracefab {

void CapturedSignals::set_action(std::uint64_t signal, qemu::SignalAction action) {
    const qemu::SignalSet one = qemu::set_of_signal(signal);
    caught_ &= ~one;
    ignored_ &= ~one;
    if (action != qemu::SignalAction::Default) {
        (action == qemu::SignalAction::Ignore ? ignored_ : caught_) |= one;
    }
}

CapturedSignals CapturedSignals::for_child() const {
    CapturedSignals child;
    child.caught_ = caught_;
    child.ignored_ = ignored_;
    return child;
}

void CapturedSignals::send(const Sent& sent) {
    if ((qemu::set_of_signal(sent.signal) & ~ignored_) == 0) {
        return;
    }
    const auto repeated = std::ranges::find_if(pending_, [&sent](const Sent& old) {
        return old.signal == sent.signal && old.thread == sent.thread && old.to_group == sent.to_group &&
               old.by.milestone.task == sent.by.milestone.task;
    });
    if (repeated == pending_.end()) {
        pending_.push_back(sent);
    } else if (sent.to_group || !is_fatal(sent.signal)) {
        *repeated = sent;
    }
}

Marks CapturedSignals::take(qemu::SignalSet signals, TaskId thread) {
    const auto taken = std::stable_partition(pending_.begin(), pending_.end(), [&](const Sent& sent) {
        return (qemu::set_of_signal(sent.signal) & signals) == 0 || (sent.thread != TaskId{} && sent.thread != thread);
    });
    Marks senders = list_of(std::span(taken, pending_.end()), &Sent::by);
    pending_.erase(taken, pending_.end());
    return senders;
}

bool CapturedSignals::is_fatal(int signal) const {
    qemu::SignalSet survived = caught_ | ignored_;
    for (const int harmless : {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH}) {
        survived |= qemu::set_of_signal(harmless);
    }
    return (qemu::set_of_signal(signal) & survived) == 0;
}

/// The first may have been blocked, so no later one is ruled out.
Marks CapturedSignals::killers() const {
    Marks senders;
    for (const Sent& sent : pending_) {
        if (is_fatal(sent.signal)) {
            senders.push_back(sent.by);
        }
    }
    return senders;
}

}  // namespace tracefab
