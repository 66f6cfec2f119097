#pragma once

#include <algorithm>
#include <cstdint>

#include "tracefab/base/bus/beats.hpp"
#include "tracefab/base/bus/handshake.hpp"
#include "tracefab/base/time/clock_ratio.hpp"

namespace tracefab {

/// The timing of an ATB, as a recurrence. A beat is sent once its sender has it, after the beat before, and after the
/// beat before that has been taken from the slice. It can be taken from the receiver's next edge on.
///
/// It is small, so that a loop can work on a copy in the host's registers.
class BeatTimer {
public:
    /// What a timer needs only when ready is low.
    struct Backpressure {
        ClockRatio to_sender;
        Stalls stalls;

        /// The sender's first edge after the receiver's take, if there has been one.
        Cycle after(Cycle taken) const {
            return taken == Cycle{} || taken == Cycle::never() ? taken : to_sender(taken) + one_cycle;
        }
    };

    explicit BeatTimer(Backpressure& backpressure) : backpressure_(&backpressure) {}

    /// The edge on which a beat that the sender has from `wanted` on can go. Never if that is past the batch or not yet
    /// known. The wait counts as a stall, and the sender is woken when it ends.
    Cycle chance(Cycle wanted) {
        Cycle edge = std::max(wanted, free_from_);
        if (edge > last_) {
            return Cycle::never();
        }
        seen_ = to_receiver_(edge);
        if (taken_before_ >= seen_) [[unlikely]] {
            edge = wait(*backpressure_, edge, taken_before_);
            if (edge > last_) {
                return Cycle::never();
            }
            seen_ = to_receiver_(edge);
        }
        return edge;
    }
    /// Sends a beat on the edge that chance() has just given.
    void add(Cycle edge, std::uint32_t size, std::uint32_t continues = 0) {
        due_ = std::max(seen_, due_) + one_cycle;
        end_ += size;
        stamp(continues);
        free_from_ = edge + one_cycle;
        credit_ -= static_cast<std::int32_t>(size + 1);
        taken_before_ = taken_;
        taken_ = credit_ >= 0 && due_ <= promised_until_ ? due_ : Cycle::never();
    }

    /// Sends nothing before this edge.
    void wait_for(Cycle edge) { free_from_ = std::max(free_from_, edge); }

    /// The edge after the last beat's.
    Cycle free_from() const { return free_from_; }
    std::int32_t credit() const { return credit_; }
    /// Counts the bytes sent, and wraps.
    std::uint32_t end() const { return end_; }
    /// Takes over what has changed in a copy.
    void follow(const BeatTimer& copy) {
        free_from_ = copy.free_from_;
        due_ = copy.due_;
        taken_before_ = copy.taken_before_;
        taken_ = copy.taken_;
        credit_ = copy.credit_;
        end_ = copy.end_;
        next_ = copy.next_;
    }

private:
    friend class AtbOutput;

    [[gnu::noinline]] static Cycle wait(Backpressure& backpressure, Cycle wanted, Cycle taken) {
        const Cycle free = backpressure.after(taken);
        if (free > wanted) {
            backpressure.stalls.wait(wanted, free);
        }
        return std::max(wanted, free);
    }

    void stamp(std::uint32_t continues) {
        next_->edge = due_;
        next_->end = end_;
        next_++->continues = continues;
    }

    // In edges of the sender.
    Cycle free_from_ = one_cycle;
    Cycle last_;
    // In edges of the receiver. The two takes are never until they have happened, or been promised.
    Cycle seen_;
    Cycle due_;
    Cycle taken_before_;
    Cycle taken_;
    Cycle promised_until_;
    std::int32_t credit_ = 0;

    std::uint32_t end_ = 0;
    BeatStamp* next_ = nullptr;
    ClockRatio to_receiver_;
    Backpressure* backpressure_;
};

/// What the recurrence comes to on one clock, while a promise rules out stalls.
struct PromptTimer {
    BeatStamp* next;
    Cycle free;
    std::uint32_t sent;

    Cycle chance(Cycle wanted) const {
        const Cycle edge = std::max(wanted, free);
        if (edge == Cycle::never()) {
            __builtin_unreachable();
        }
        return edge;
    }
    void add(Cycle edge, std::uint32_t size) {
        next->edge = free = edge + one_cycle;
        next->end = sent += size;
        next++->continues = 0;
    }
    Cycle free_from() const { return free; }
    std::uint32_t end() const { return sent; }
};

}  // namespace tracefab
