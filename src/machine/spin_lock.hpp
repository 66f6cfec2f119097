#pragma once

#include <deque>
#include <utility>

#include "machine/processor.hpp"

namespace tracefab {

/// A lock that CPUs get in the order in which they asked; at one instant, that is by number.
class SpinLock {
public:
    class Guard {
    public:
        Guard(SpinLock& lock, Processor& cpu) : lock_(&lock) { lock.acquire(cpu); }
        ~Guard() { release(); }
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;

        void release() {
            if (lock_ != nullptr) {
                std::exchange(lock_, nullptr)->pass_on();
            }
        }

    private:
        SpinLock* lock_;
    };

private:
    void acquire(Processor& cpu) {
        queue_.push_back(&cpu);
        while (queue_.front() != &cpu) {
            cpu.await_nudge();
        }
    }
    void pass_on() {
        queue_.pop_front();
        if (!queue_.empty()) {
            queue_.front()->nudge();
        }
    }

    std::deque<Processor*> queue_;  ///< The holder first.
};

}  // namespace tracefab
