// The AMBA Trace Bus as a TLM protocol.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>

#include "tracefab/base/batched.hpp"
#include "tracefab/base/bus/beat_timer.hpp"
#include "tracefab/base/bus/port_set.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

/// Each call takes effect from the receiver's first edge after the caller's time; no delay is annotated.
enum class AtbPhase : std::uint8_t {
    Transfer,      ///< Forward: ATVALID met ATREADY. TLM_COMPLETED keeps ready high, TLM_ACCEPTED lowers it.
    FlushDone,     ///< Forward: AFREADY. Everything held when the request came has been sent.
    Ready,         ///< Backward: ATREADY is high again.
    FlushRequest,  ///< Backward: AFVALID, which stays high until FlushDone.
    SyncRequest,   ///< Backward: a SYNCREQ pulse.
};

struct AtbProtocol {
    using tlm_payload_type = Beat;
    using tlm_phase_type = AtbPhase;
};

/// The declaration of an ATB's data width, which is given in bits.
constexpr ParameterInfo atb_width(std::string_view name, std::string_view meaning) {
    return {.name = name,
            .unit = Unit::Bits,
            .min = 8,
            .max = 8ULL * Beat::widest,
            .power_of_two = true,
            .meaning = meaning};
}

class AtbOutput;

/// Which of a component's inputs need a look, for one that has too many to look at them all.
struct InputMarks {
    PortSet holding = 0;  ///< Those with a beat, perhaps one that cannot yet be taken.
    PortSet live = 0;     ///< Those, and the ones whose senders are not dormant.
};

/// The receiving end of an ATB, with its two-beat slice. Its owner is woken by each beat and acknowledgement.
class AtbInput final : public TargetSocket<AtbProtocol>, public Observable {
public:
    AtbInput(const char* name, Clocked& owner) : TargetSocket(name), owner_(owner), unrest_(owner.scheduler()) {}

    /// The oldest beat that arrived before this edge, or null. Take at most one on an edge.
    const Beat* front() const;
    void pop();
    /// Counts a beat that arrived on this very edge, so it may decide when to wake and nothing else.
    bool empty() const { return queue_.empty(); }
    /// For a register access, which falls between two edges.
    unsigned held_beats() const { return static_cast<unsigned>(queue_.size()); }

    // For a Batched owner, whose queue may hold beats that the sender has sent ahead of time.
    /// The first edge on which the next beat can be taken. If it has yet to come, it is no earlier than this.
    Cycle next_due() const { return next_due_; }
    /// The same, but never if it has yet to come.
    Cycle due() const { return empty() ? Cycle::never() : next_due_; }
    TraceId next_id() const { return queue_.id(); }
    std::uint32_t next_size() const { return queue_.front_size(); }
    /// Raises next_due() by what the scheduler's time shows: that no beat has yet to come for the present edge.
    void note_time() { next_due_ = empty() ? std::max(next_due_, owner_.next_cycle()) : next_due_; }
    /// Whether it is empty, and a beat may yet come for an edge up to `last`.
    bool awaits(Cycle last) {
        note_time();
        return empty() && next_due_ <= last;
    }
    /// While it is empty, lets the sender run ahead. Returns whether that brought a beat or raised next_due().
    bool pull(const Promise& promise);
    /// The next beats that belong together and can be taken in these edges, each with the edge on which it can.
    Beats offer(Cycle first, Cycle last) {
        Beats beats;
        if (!empty() && std::max(next_due_, first) <= last) {
            queue_.due() = next_due_ = std::max(next_due_, first);
            queue_.show(beats);
            beats.keep(beats.count() > 1 && beats.stamps[1].edge > next_due_ ? beats.count_through(last) : 1);
        }
        return beats;
    }
    /// Takes the first of those, on the edges of their stamps. The owner may have put those later.
    void take(const Beats& beats);
    /// If set, it is shown all beats as they are taken, which may be ahead of the scheduler's time.
    std::function<void(const Beats&)> on_take;

    /// Raises AFVALID. If an abandoned request is still unanswered, this one follows it.
    void request_flush();
    /// Whether the last request is acknowledged and the beats sent before that are taken. True if unconnected.
    bool flushed() const { return acknowledged_at_ < owner_.now() && beats_before_ack_ == 0; }
    void request_sync() { signal(AtbPhase::SyncRequest); }
    /// Keeps `bit` up to date in `marks`.
    void mark_in(InputMarks& marks, PortSet bit) {
        marks_ = &marks;
        bit_ = bit;
        marks.live |= bit;
    }

    /// Empties the slice, and returns the names of what it held. A request that is out is abandoned.
    std::vector<ByteRange> reset();
    Clocked& owner() const { return owner_; }
    /// Whether the sender has a beat for which the slice has no room.
    bool holds_up_sender() const;

    Duty taking() const;
    /// The wait for an acknowledgement, if a request is out.
    std::optional<Cause> open_flush() const;

    void list_held(std::vector<ByteRange>& held) const override;

private:
    friend class AtbOutput;

    void end_of_elaboration() override;
    void start_of_simulation() override;
    tlm::tlm_sync_enum nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;
    void add_run(BeatStamp* end, TraceId id, const ByteRange& names, bool is_promised = false) {
        const Cycle first = queue_.stamps().end()->edge;
        next_due_ = empty() ? first : next_due_;
        queue_.add_run(end, id, names, is_promised);
        marks_->holding |= bit_;
        owner_.wake_by(first);
    }
    void expect_nothing_before(Cycle edge) {
        quiet_until_ = edge;
        if (empty()) {
            next_due_ = std::max(next_due_, edge);
            marks_->live &= edge == Cycle::never() ? ~bit_ : ~PortSet{0};
        }
    }
    [[gnu::noinline]] void rouse();
    [[gnu::noinline]] void take_acknowledgement();
    [[gnu::noinline]] void count_towards_flush(std::size_t beats);
    void signal(AtbPhase phase);

    Clocked& owner_;
    Batched* batched_owner_ = nullptr;
    AtbOutput* sender_ = nullptr;  ///< If it is one of our own on this scheduler.
    BeatQueue queue_;
    Cycle next_due_;
    Cycle quiet_until_;  ///< No beat that has yet to come is due before this. Never while the sender is dormant.
    Cycle last_taken_;
    InputMarks own_marks_;
    InputMarks* marks_ = &own_marks_;
    PortSet bit_ = 0;
    std::uint32_t foreign_end_ = 0;
    mutable Beat front_;

    Time requested_at_;
    Time acknowledged_at_;  ///< Never while a request is out.
    std::size_t beats_before_ack_ = 0;
    bool request_again_ = false;
    Unrest unrest_;
};

/// The transmitting end of an ATB. Its owner calls it from tick(), and sends at most one beat on an edge.
class AtbOutput final : public InitiatorSocket<AtbProtocol>, public Observable, private ClockWatcher {
public:
    AtbOutput(const char* name, Clocked& owner)
        : InitiatorSocket(name),
          ClockWatcher(owner.scheduler()),
          owner_(owner),
          scheduler_(owner.scheduler()),
          backpressure_{{}, Stalls(owner)} {}

    /// Call only with a beat to send. If ready is low, the owner may sleep: it is woken when ready rises.
    bool can_send();
    bool waiting() const { return backpressure_.stalls.waiting(); }
    void send(const Beat& beat);

    // For a Batched owner.
    Batched* batched_receiver() const { return batched_receiver_; }
    /// Begins to send beats on edges up to `last`. Add them to the timer, and then finish().
    BeatTimer& begin(Cycle last) {
        const Cycle present = clock().cycle();
        timer_.last_ = batched_receiver_ != nullptr ? last : present;
        timer_.credit_ = std::max(timer_.credit_, 0);
        timer_.next_ = queue_->stamps().room(last > present ? timer_.credit_ / 2 + 2 * slice_depth : 1);
        return timer_;
    }
    /// Gives the beats that were added their bytes, after which Beat::widest more must be readable.
    void finish(TraceId id, const ByteRange& names, const std::uint8_t* bytes) {
        if (names.size != 0) {
            push_bytes(queue_->bytes(), bytes, names.size);
        }
        finish_in_place(id, names, false);
    }
    /// The same where the owner has written them into room_for_bytes().
    void finish_written(TraceId id, const ByteRange& names) {
        queue_->bytes().extend_to(queue_->bytes().end() + names.size);
        finish_in_place(id, names, false);
    }
    std::uint8_t* room_for_bytes(std::size_t bytes) { return queue_->bytes().room(bytes + Beat::widest); }
    /// Keeps the first beat, which has its chance(), and those after it that are sure to meet no stall.
    void keep_unstalled(Beats& beats) const {
        if (beats.count() > 1) {
            const Cycle until = promised_until(beats.first_edge());
            // A promise that covers them at the input of a link was made from this one.
            const std::size_t paid = beats.are_promised ? beats.count() : beats.count_within(timer_.credit_);
            beats.keep(std::max<std::size_t>(std::min(paid, beats.count_through(until - one_cycle)), 1));
        }
    }
    /// Sends those, each on the edge of its stamp.
    void pass(const Beats& beats);
    /// Keeps the beats that a link which sends no more beats than it takes can take and pass on with no stall, though
    /// it may first send one that it holds from the edge `held_from`. If there are enough, it returns true, and the
    /// link may use a PromptTimer.
    bool keep_prompt(Beats& beats, Cycle held_from, Cycle last) const {
        constexpr std::size_t worth_it = 8;
        constexpr Cycle margin{3};
        if (beats.count() < worth_it) {
            return false;
        }
        const Promise promise = promise_from(std::min(held_from, beats.first_edge())).less_a_beat().ending_by(last);
        const std::size_t count =
            std::min(beats.count_within(promise.credit), beats.count_through(std::max(promise.until, margin) - margin));
        beats.keep(count >= worth_it ? count : beats.count());
        return count >= worth_it;
    }
    PromptTimer begin_prompt(std::size_t most_beats) {
        return {queue_->stamps().room(most_beats), timer_.free_from_, timer_.end_};
    }
    void follow(const PromptTimer& timer) {
        if (BeatStamp* const first = queue_->stamps().end(); timer.next != first) {
            timer_.credit_ -= static_cast<std::int32_t>(timer.end() - timer_.end_ + (timer.next - first));
            timer_.last_ = Cycle::never();
            note_unstalled(first, timer.next);
        }
    }
    /// The timer of begin() needs no following.
    static void follow(const BeatTimer& /*timer*/) {}
    /// For a loop that keeps within promise_from() by itself: where to write up to that many stamps, each with the edge
    /// after the beat's.
    BeatStamp* room_for_promised(std::size_t beats) { return queue_->stamps().room(beats); }
    std::uint32_t bytes_sent() const { return timer_.end_; }
    /// Sends them, with what is left of the promise.
    void finish_promised(BeatStamp* end, TraceId id, const ByteRange& names, const Promise& left) {
        timer_.last_ = Cycle::never();
        note_unstalled(queue_->stamps().end(), end);
        timer_.credit_ = left.credit;
        refill_ = left.refill;
        queue_->bytes().extend_to(queue_->bytes().end() + names.size);
        finish_in_place(id, names, true);
    }
    /// What the receiver's promise is worth to a link whose beats leave as they come, from this edge on.
    Promise promise_from(Cycle edge) const {
        const bool holds = promised_until(edge) > edge;
        return {holds ? timer_.promised_until_ : Cycle{}, holds ? timer_.credit_ : 0,
                holds ? refill_ : Promise::Refill{}};
    }
    /// Whether a promise has run so low that the owner had better let the receiver renew it.
    bool has_spent_promise() const { return timer_.credit_ < renew_below_; }
    /// For an owner with another output that is being pulled: lets the receiver renew a promise that is of little use.
    void ask_for_promise() {
        if (batched_receiver_ != nullptr &&
            (has_spent_promise() || timer_.promised_until_ < clock().calm_edge() || timer_.taken_ == Cycle::never())) {
            batched_receiver_->renew_promise();
        }
    }
    /// Ends an advance to the edge `last`: no more is sent before `edge`. After never, the sender is dormant until it
    /// is roused.
    void rest_until(Cycle edge, Cycle last) {
        if (receiver_ != nullptr) {
            receiver_->expect_nothing_before(
                edge == Cycle::never() ? edge : timer_.to_receiver_(std::min(edge, last + one_cycle)) + one_cycle);
        }
    }
    void rouse() {
        if (receiver_ != nullptr && receiver_->quiet_until_ == Cycle::never()) {
            receiver_->rouse();
        }
    }
    /// The owner's next tick, if it has a beat from `wanted` on.
    Cycle next_try(Cycle wanted) const { return backpressure_.stalls.next_try(std::max(wanted, timer_.free_from_)); }
    /// The edge after the last beat's.
    Cycle free_from() const { return timer_.free_from_; }

    /// The owner is woken when a request arrives.
    bool flush_requested() const { return flush_requested_at_ < scheduler_.now(); }
    void acknowledge_flush();
    /// Whether there is a request of either kind to see to.
    bool has_request() const { return flush_requested() || sync_request_.fired_before(scheduler_.now()); }
    bool take_sync_request() { return sync_request_.take(scheduler_.now()); }

    /// Lowers valid. A request to flush is the receiver's, and stays.
    void reset();
    Clocked& owner() const { return owner_; }

    Duty answering_flush() const;
    /// Why a beat cannot be sent, if one cannot.
    std::optional<Cause> back_pressure() const;

    const ClockDomain& clock() const { return owner_.clock(); }
    /// Call it before the first beat that wires() is to show.
    void watch_wires() const { is_watched_ = true; }
    ChannelWires<Beat> wires() const;
    LinkTraffic traffic() const { return {beats_, bytes_, backpressure_.stalls.cycles()}; }
    /// AFVALID, as the receiver drives it.
    bool is_asked_to_flush() const { return flush_requested_at_ != Time::never(); }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    friend class AtbInput;

    void end_of_elaboration() override;
    void after_clock_change() override;
    void relate_clocks();
    tlm::tlm_sync_enum nb_transport_bw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;
    void finish_in_place(TraceId id, const ByteRange& names, bool are_promised) {
        if (names.size == 0) {
            return;
        }
        const std::size_t count = timer_.next_ - queue_->stamps().end();
        beats_ += count;
        scheduler_.note_transfer();
        bytes_ += names.size;
        if ((is_watched_ || receiver_ == nullptr) && timer_.free_from_ > timer_.last_) [[unlikely]] {
            note_last_beat(count, id, names);
        }
        if (receiver_ != nullptr) {
            receiver_->add_run(timer_.next_, id, names, are_promised);
        }
    }
    /// The end of the promise if it holds for beats that leave as they come from this edge on, or else that edge.
    Cycle promised_until(Cycle edge) const {
        const bool is_prompt = is_same_clock_ && timer_.taken_before_ < edge && timer_.taken_ <= edge;
        return is_prompt ? std::max(edge, timer_.promised_until_) : edge;
    }
    /// Moves the timer past stamps that were written without it.
    void note_unstalled(const BeatStamp* begin, BeatStamp* end) {
        timer_.next_ = end;
        timer_.end_ = end[-1].end;
        timer_.taken_before_ = end - begin > 1 ? end[-2].edge : timer_.taken_;
        timer_.free_from_ = timer_.due_ = timer_.taken_ = end[-1].edge;
    }
    /// Keeps a beat on the last edge of a batch for the probes, or gives it to a foreign socket.
    void note_last_beat(std::size_t count, TraceId id, const ByteRange& names);
    void send_through_socket(const Beat& beat);
    void run_ahead(const Promise& promise) {
        timer_.promised_until_ = promise.until;
        timer_.credit_ = promise.credit;
        refill_ = promise.refill;
        renew_below_ = promise.credit > 0 ? promise.credit / 4 : INT32_MIN;
        batched_owner_->run_ahead();
    }
    /// The receiver has taken the beat before the last, and perhaps the last too.
    void note_takes(Cycle before_last, std::optional<Cycle> last) {
        timer_.taken_before_ = before_last;
        if (last) {
            timer_.taken_ = *last;
            timer_.due_ = std::max(timer_.due_, *last);
        }
        if (waiting()) {
            backpressure_.stalls.end_wait(backpressure_.after(before_last));
        }
    }

    Clocked& owner_;
    Scheduler& scheduler_;
    Batched* batched_owner_ = nullptr;
    AtbInput* receiver_ = nullptr;  ///< If it is one of our own on this scheduler.
    BeatQueue unheard_;             ///< Stands in for the queue of any other.
    BeatQueue* queue_ = &unheard_;
    Batched* batched_receiver_ = nullptr;
    bool is_same_clock_ = false;
    Promise::Refill refill_;
    std::int32_t renew_below_ = INT32_MIN;
    BeatTimer::Backpressure backpressure_;
    BeatTimer timer_{backpressure_};
    mutable bool is_watched_ = false;
    Beat last_beat_;
    Cycle last_beat_at_ = Cycle::never();

    Time flush_requested_at_ = Time::never();
    Pulse sync_request_;
    std::uint64_t beats_ = 0;
    std::uint64_t bytes_ = 0;
};

inline bool AtbInput::pull(const Promise& promise) {
    if (sender_ == nullptr || sender_->batched_owner_ == nullptr) {
        return false;
    }
    const Cycle known = next_due_;
    queue_.rewind();
    sender_->run_ahead(promise);
    return !empty() || next_due_ > known;
}

inline void AtbInput::take(const Beats& beats) {
    const Cycle edge = beats.last_edge();
    const Cycle before = beats.count() > 1 ? beats.stamps[beats.count() - 2].edge : last_taken_;
    last_taken_ = edge;
    if (on_take) [[unlikely]] {
        on_take(beats);
    }
    queue_.pop(beats);
    if (beats_before_ack_ != 0) [[unlikely]] {
        count_towards_flush(beats.count());
    }
    const bool is_empty = empty();
    next_due_ = std::max(is_empty ? quiet_until_ : queue_.due(), edge + one_cycle);
    marks_->holding &= is_empty ? ~bit_ : ~PortSet{0};
    if (sender_ == nullptr) [[unlikely]] {
        if (!is_empty) {
            signal(AtbPhase::Ready);
        }
    } else if (is_empty) {
        sender_->note_takes(before, edge);
    } else if (queue_.size() == 1) {
        sender_->note_takes(edge, std::nullopt);
    }
}

inline void AtbOutput::pass(const Beats& beats) {
    if (beats.count() == 1) {
        timer_.add(beats.first_edge(), beats.size(), beats.stamps.front().continues);
    } else {
        // With no stall on one clock, each is due on the next edge.
        using Words [[gnu::vector_size(sizeof(BeatStamp))]] = std::uint32_t;
        using Halves [[gnu::vector_size(sizeof(BeatStamp))]] = std::uint64_t;
        const Words later_end{0, 0, timer_.end_ - beats.begin, 0};
        BeatStamp* const first = queue_->stamps().room(beats.count());
        BeatStamp* to = first;
#pragma GCC unroll 4
        for (const BeatStamp& from : beats.stamps) {
            Halves stamp{};
            std::memcpy(&stamp, &from, sizeof stamp);
            const Words later = reinterpret_cast<Words>(stamp + Halves{1, 0}) + later_end;
            std::memcpy(static_cast<void*>(to++), &later, sizeof later);
        }
        note_unstalled(first, to);
        timer_.credit_ -= static_cast<std::int32_t>(beats.size() + beats.count());
    }
    // What was sent on the refill cannot be told from here.
    refill_ = beats.are_promised ? Promise::Refill{} : refill_;
    push_bytes(queue_->bytes(), beats.data, beats.size());
    finish_in_place(beats.id, beats.names(), beats.are_promised);
}

}  // namespace tracefab
