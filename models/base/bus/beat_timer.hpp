#pragma once

#include <algorithm>
#include <cstdint>

#include "tracefab/base/bus/beats.hpp"
#include "tracefab/base/bus/handshake.hpp"
#include "tracefab/base/time/clock_ratio.hpp"

namespace tracefab {

/// The timing of an ATB, as a recurrence. A beat is sent once its sender has it, after the beat before, and after the
/// beat before that has been taken from the slice. It can be taken from the receiver's next edge on.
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

private:
    friend class AtbOutput;
    friend class PromisedTimer;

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

/// What the recurrence comes to while a promise has each beat taken when it is due. It gives no chance to a beat that
/// the promise may not cover, and leaves that to the BeatTimer.
class PromisedTimer {
public:
    explicit PromisedTimer(const BeatTimer& timer)
        : to_receiver_(timer.to_receiver_),
          backpressure_(timer.backpressure_),
          free_from_(timer.free_from_),
          due_(timer.due_),
          due_before_(timer.taken_before_),
          credit_(timer.credit_),
          end_(timer.end_),
          next_(timer.next_) {
        // A beat is due at most two edges after the one that the receiver has reached when it is sent, or else straight
        // after the last, which may have been taken late.
        constexpr Cycle margin{3};
        if (to_receiver_.is_arithmetic() && timer.taken_ == due_ && due_ + margin <= timer.promised_until_) {
            last_ = std::min(timer.last_, backpressure_->to_sender(timer.promised_until_ - margin));
        }
    }

    Cycle chance(Cycle wanted) {
        Cycle edge = std::max(wanted, free_from_);
        if (edge > last_ || credit_ <= static_cast<std::int32_t>(Beat::widest)) {
            return Cycle::never();
        }
        seen_ = to_receiver_.by_arithmetic(edge);
        if (due_before_ >= seen_) [[unlikely]] {
            edge = BeatTimer::wait(*backpressure_, edge, due_before_);
            seen_ = to_receiver_.by_arithmetic(edge);
            return edge <= last_ ? edge : Cycle::never();
        }
        return edge;
    }
    void add(Cycle edge, std::uint32_t size, std::uint32_t continues) {
        due_before_ = due_;
        next_->edge = due_ = std::max(seen_, due_) + one_cycle;
        next_->end = end_ += size;
        next_++->continues = continues;
        free_from_ = edge + one_cycle;
        credit_ -= static_cast<std::int32_t>(size + 1);
    }
    /// Moves on the timer that it was made from.
    void hand_back(BeatTimer& timer) const {
        if (next_ != timer.next_) {
            timer.free_from_ = free_from_;
            timer.taken_ = timer.due_ = due_;
            timer.taken_before_ = due_before_;
            timer.credit_ = credit_;
            timer.end_ = end_;
            timer.next_ = next_;
        }
    }

private:
    ClockRatio to_receiver_;
    BeatTimer::Backpressure* backpressure_;
    Cycle free_from_;
    Cycle last_;
    Cycle seen_;
    Cycle due_;
    Cycle due_before_;
    std::int32_t credit_;
    std::uint32_t end_;
    BeatStamp* next_;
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
