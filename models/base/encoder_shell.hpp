#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/encoder_fifo.hpp"
#include "tracefab/base/plan_drain.hpp"
#include "tracefab/base/reporting.hpp"
#include "tracefab/base/tracer.hpp"

namespace tracefab {

/// What only an encoder's protocol can count, each with the words for it.
struct ProtocolCounts {
    std::string_view bytes_meaning;
    std::uint64_t syncs = 0;
    std::string_view syncs_meaning;
    std::uint64_t sync_bytes = 0;
    std::string_view sync_bytes_meaning;
};

/// What all trace encoders share: the FIFO with its stalls, flushes and overflows, plans and their roll-back, the
/// entries in the ledger, and the counters. On each edge a beat may leave the FIFO, and then the packets of whatever
/// retires enter it.
///
/// `Generator` appends to packets(), and a copy of it is a checkpoint. An `Output` other than an AtbOutput
/// needs only its calls for single beats and for requests, and gets no plans. `Unit` derives from this, and gives it
/// these:
///
///     traced(), protocol_counts()           The generator's counts.
///     least_beat(), has_beat(), pop_beat()  How the FIFO's bytes become beats.
///     request_sync(), flush(cycle)          Answer the output. flush() returns false to be asked again later.
///     recover(cycle)                        The FIFO has drained after an overflow.
///
/// A unit instantiates its shell explicitly in the source file that defines these, so that they are inlined.
template <class Unit, class Generator, class Output = AtbOutput>
class EncoderShell : public Batched, public TraceEncoder, private ClockWatcher {
public:
    Output out{"out", *this};

    void forbid_stalls() final { can_stall_ = false; }
    void conclude_plan() final {
        // Batches may have sent the plan's bytes up to SystemC's time, which is later than the last tick's.
        settle();
        tick_first();
        if (plan_) {
            end_plan(clock().cycle());
            after_generating();
        }
    }

    EncoderId encoder() const final { return encoder_; }
    std::uint64_t traced_instructions() const final {
        leave_plan();
        return unit().traced();
    }
    std::uint64_t overflows() const final { return overflows_; }

    void attach(Ledger& ledger) final {
        Component::attach(ledger);
        encoder_ = ledger.add_encoder();
    }
    std::string_view state_name() const final {
        if (overflowed_) {
            return "overflowed";
        }
        return is_enabled() ? "enabled" : "disabled";
    }
    std::optional<BufferFill> fill() const final {
        leave_plan();
        return BufferFill{level(), capacity_};
    }
    void list_counters(std::vector<Counter>& counters) const final {
        const std::uint64_t traced = traced_instructions();
        const ProtocolCounts counts = unit().protocol_counts();
        counters.push_back({"bytes", fifo_.admitted(), counts.bytes_meaning});
        counters.push_back({"traced_instructions", traced, "Instructions that those bytes describe"});
        counters.push_back({"dropped_instructions", dropped_instructions(), "Instructions lost to overflow"});
        counters.push_back({"overflows", overflows_, "Times that the FIFO overflowed"});
        counters.push_back({"syncs", counts.syncs, counts.syncs_meaning});
        counters.push_back({"sync_bytes", counts.sync_bytes, counts.sync_bytes_meaning});
        counters.push_back({"peak_bytes", levels_.peak, "Most bytes waiting in the FIFO and the generator"});
    }
    void list_held(std::vector<ByteRange>& held) const final { held.push_back({fifo_.sent(), level(), encoder_}); }

protected:
    /// `generator` is the unit's member, and need not have been constructed yet.
    EncoderShell(const sc_core::sc_module_name& name, ClockDomain& clock, std::uint32_t capacity, Generator* generator,
                 Sway sway = Sway::Anything)
        : Batched(name, clock, sway),
          ClockWatcher(clock.scheduler()),
          generator_(generator),
          capacity_(capacity),
          levels_{.critical = capacity} {}

    // A unit may hide these. One that takes plans must hide the first, and say how its bytes become beats.
    /// Encodes as much of a plan as needs no word with the rest of the model, and changes nothing but the generator.
    /// encode_each() helps.
    static Planned encode_ahead(const Plan& /*plan*/, Arrivals& /*arrivals*/) { return {}; }
    /// Within a plan, beats have this ID, and are as wide as least_beat() or else hold bytes of one message.
    static TraceId trace_id() { return {}; }
    static std::uint32_t message_beat() { return 0; }
    static constexpr bool sends_messages = false;
    /// Comes first on each edge outside a plan.
    static void begin_edge(Cycle /*cycle*/) {}
    /// The next edge on which begin_edge() has work.
    static Cycle next_own_edge() { return asleep; }
    /// Whether a beat that is not in the FIFO has yet to go out, and belongs before this offset.
    static bool owes_beat_by(std::uint64_t /*offset*/) { return false; }
    static void count_planned(std::uint64_t /*instructions*/) {}
    /// Whether it answers a flush without waiting for the FIFO, which is a fault.
    static bool acknowledges_early() { return false; }

    Packets& packets() { return fifo_.packets(); }
    const EncoderFifo& fifo() const { return fifo_; }
    /// Leaves out what has been encoded ahead of its time.
    std::uint32_t level() const { return fifo_.level(); }
    bool is_full() const { return level() >= capacity_; }
    /// Exact within a plan too.
    bool is_empty() const { return plan_ ? drain_.edge_of_level(1) > clock().cycle() : level() == 0; }
    bool is_flushing() const { return flush_to_.has_value(); }

    /// Takes up to `most` bytes.
    Beat pop_bytes(std::uint32_t most) {
        Beat beat{.names = {fifo_.sent(), std::min(level(), most), encoder_}};
        packets().bytes.pop_into(beat.data, beat.size());
        return beat;
    }
    /// The same, of the oldest message alone.
    Beat pop_message(std::uint32_t most) {
        const std::uint32_t rest = fifo_.rest_of_message();
        Beat beat{.names = {fifo_.sent(), std::min(rest, most), encoder_}, .continues = rest > most};
        packets().bytes.pop_into(beat.data, beat.size());
        if (!beat.continues) {
            fifo_.end_message();
        }
        return beat;
    }

    /// Lets all that the generator has made into the FIFO.
    void admit_all() {
        admit(fifo_.produced(), unit().traced());
        levels_.peak = std::max(levels_.peak, level());
    }
    /// The same, with the stall and the tick that it may call for.
    void after_generating() {
        admit_all();
        if (stall_delay_ && level() >= levels_.critical && !is_stalling()) {
            stall_from_ = clock().cycle() + *stall_delay_;
            stall_until_ = Cycle::never();
            ++stalls_;
        }
        if (unit().has_beat() && !out.waiting()) {
            rouse();
            wake_by(next_cycle());
        }
    }
    /// Tells the ledger that the admitted bytes need no more to be decoded.
    void mark_flush() const {
        if (ledger() != nullptr) {
            ledger()->mark_flush(encoder_);
        }
    }

    /// For on_reset(), once the generator has stopped and all its bytes have been admitted.
    void drop_fifo(Loss cause) {
        if (std::exchange(overflowed_, false)) {
            unit().recover(clock().cycle());
        }
        while (level() != 0) {
            lose((Unit::sends_messages ? pop_message(Beat::widest) : pop_bytes(Beat::widest)).names, cause);
        }
        flush_to_.reset();
    }

    /// It lasts until the FIFO is empty, and then the unit recovers.
    void begin_overflow() {
        overflowed_ = true;
        if (++overflows_ == 1) {
            reporting::send(sc_core::SC_WARNING, reporting::overflow, scheduler(), *this, "its FIFO has overflowed");
        }
    }
    bool is_overflowed() const { return overflowed_; }
    /// Runs `generate`. If that makes bytes, takes it all back and returns false.
    template <class Generate>
    bool generate_if_silent(const Generate& generate) {
        save();
        generate();
        if (fifo_.produced() == saved_extent_.bytes) {
            return true;
        }
        restore();
        return false;
    }

    /// From now on, the CPU stalls `delay` after the FIFO reaches `level`, and until it is below that again.
    void stall_at(std::uint32_t level, Cycle delay) {
        if (can_stall_) {
            levels_.critical = level;
            stall_delay_ = delay;
        }
    }
    void cease_stalling() {
        levels_.critical = capacity_;
        stall_delay_.reset();
        if (is_stalling()) {
            end_stall();
        }
    }
    bool uses_stalls() const { return stall_delay_.has_value(); }
    bool is_stalling() const { return stall_until_ == Cycle::never(); }
    /// How many have begun.
    std::uint64_t stalls() const { return stalls_; }
    /// Call it first in retire(). If the CPU must stall, it will be woken.
    bool holds_back(Clocked& cpu) {
        tick_first();
        const Cycle cycle = clock().cycle();
        if (cycle > stall_until_ || cycle < stall_from_) {
            return false;
        }
        if (is_stalling()) {
            stalled_cpu_ = &cpu;
            unrest_.hold(true);
        } else {
            cpu.wake();
        }
        return true;
    }

    /// Whether the CPU may skip, as far as the shell is concerned. If it does, end_silence() calls it back.
    bool may_fall_silent(Skipper& cpu) {
        skipper_ = &cpu;
        // Recovery from an overflow may write a sync, which notes the count of instructions.
        return !overflowed_ && !may_stall();
    }
    void end_silence() {
        if (Skipper* cpu = std::exchange(skipper_, nullptr)) {
            cpu->end_silence();
        }
    }

    /// Call it first in accept_plan().
    bool may_plan() {
        tick_first();
        return is_on_atb && !overflowed_ && !flush_to_ && !may_stall() && level() < levels_.critical / 2;
    }
    /// Encodes the plan with encode_ahead(), and returns how much of it that takes.
    Planned begin_plan(const Plan& plan, Planner& cpu) {
        fifo_.compact();
        save();
        first_unsent_ = fifo_.sent();
        planned_ = encode(plan);
        if (planned_.blocks != 0) {
            plan_ = plan;
            planner_ = &cpu;
            rouse();
            wake_by(next_edge_within_plan());
        }
        return planned_;
    }
    /// For encode_ahead(): calls `retire` with each block and its cycle, and notes when the bytes are due.
    template <class Retire>
    Planned encode_each(const Plan& plan, Arrivals& arrivals, Retire&& retire) {
        const Plan::Timing timing = plan.timing();
        const std::uint64_t first = fifo_.produced();
        std::size_t stamped = 0;
        std::size_t room = 0;
        Plan::Count* counts = nullptr;
        return plan.walk([&](const Block& block, std::uint64_t work) {
            retire(block, timing(work));
            const std::size_t made = fifo_.produced() - first;
            if (made >= room) [[unlikely]] {
                room = 2 * made + Arrivals::stamp_width;
                counts = arrivals.room(room);
            }
            do {
                Arrivals::stamp(counts + stamped, static_cast<Plan::Count>(work));
                stamped += Arrivals::stamp_width;
            } while (stamped < made);
            stamped = made;
            return true;
        });
    }
    /// Whether the generator is at work on a block of another cycle than the present one.
    bool is_encoding_ahead() const { return is_encoding_ahead_; }
    /// For counts that are exact only outside a plan. Ending one early changes nothing that can be seen.
    void leave_plan() const {
        if (plan_) {
            const_cast<EncoderShell*>(this)->conclude_plan();
        }
    }

private:
    static constexpr bool is_on_atb = std::is_same_v<Output, AtbOutput>;

    Unit& unit() { return static_cast<Unit&>(*this); }
    const Unit& unit() const { return static_cast<const Unit&>(*this); }

    // A plan may hold timestamps of times to come.
    void before_clock_change() final { conclude_plan(); }

    Cycle step(Cycle cycle) final {
        if constexpr (is_on_atb) {
            if (plan_) {
                return step_within_plan(cycle);
            }
        }
        return tick_fifo(cycle);
    }

    Cycle step_within_plan(Cycle cycle) requires is_on_atb {
        if (out.has_request() || drain_.critical_edge() <= cycle) [[unlikely]] {
            end_plan(cycle - one_cycle);
            tick_fifo(cycle);
            planner_->catch_up();
            return plan_ ? next_edge_within_plan() : next_edge_outside_plan();
        }
        send_planned(cycle, cycle);
        return next_edge_within_plan();
    }

    Cycle advance(Cycle first, Cycle last) final {
        if constexpr (is_on_atb) {
            if (plan_) {
                send_planned(first, last);
                out.rest_until(least_of(next_beat_from(), drain_.critical_edge(), last + one_cycle), last);
                return next_edge_within_plan();
            }
            out.rest_until(unit().has_beat() ? first : next_edge_outside_plan(), last);
        }
        return next_edge_outside_plan();
    }

    [[gnu::noinline]] Cycle tick_fifo(Cycle cycle) {
        fifo_.compact();
        unit().begin_edge(cycle);
        answer_requests(cycle);
        send_beat();
        if (flush_to_ && fifo_.sent() >= *flush_to_ && !unit().owes_beat_by(*flush_to_)) {
            flush_to_.reset();
            out.acknowledge_flush();
        }
        if (overflowed_ && level() == 0) {
            overflowed_ = false;
            unit().recover(cycle);
            answer_requests(cycle);
        }
        if (is_stalling() && level() < levels_.critical) {
            end_stall();
        }
        return next_edge_outside_plan();
    }

    Cycle next_edge_outside_plan() const {
        return std::min(unit().has_beat() ? next_try(next_cycle()) : asleep, unit().next_own_edge());
    }

    void answer_requests(Cycle cycle) {
        if (out.take_sync_request()) {
            unit().request_sync();
        }
        if (out.flush_requested() && !flush_to_ && unit().flush(cycle)) {
            flush_to_ = unit().acknowledges_early() ? fifo_.sent() : fifo_.admitted();
        }
    }

    void send_beat() {
        if (unit().has_beat() && out.can_send()) {
            out.send(unit().pop_beat());
        }
    }

    void admit(std::uint64_t end, std::uint64_t traced) {
        const std::uint64_t count = end - fifo_.admitted();
        fifo_.admit(end);
        while (const SyncPoint* start = fifo_.take_start())
            [[unlikely]] {
                if (ledger() != nullptr) {
                    ledger()->mark_sync(encoder_, *start);
                }
            }
        if (ledger() != nullptr) {
            ledger()->produce(encoder_, count, traced);
        }
    }

    bool may_stall() const { return stall_from_ != Cycle::never() && stall_until_ >= clock().cycle(); }
    void end_stall() {
        stall_until_ = clock().cycle();
        if (Clocked* cpu = std::exchange(stalled_cpu_, nullptr)) {
            unrest_.hold(false);
            cpu->wake();
        }
    }

    /// Sends the plan's beats on these edges, up to the one on which the FIFO reaches its critical level.
    [[gnu::flatten]] void send_planned(Cycle first, Cycle last) requires is_on_atb {
        if (out.waiting() || std::max(next_beat_from(), out.free_from()) > last) {
            return;
        }
        const std::uint32_t least = unit().least_beat();
        const std::uint32_t width = Unit::sends_messages ? unit().message_beat() : least;
        const ByteRange names{fifo_.sent(), drain_.time_beats<Unit::sends_messages>(out, width, least, first, last),
                              encoder_};
        if (names.end() > fifo_.admitted()) {
            // The count at the plan's end stands in, since the ledger needs one that is not too low.
            admit(names.end(), unit().traced());
        }
        packets().bytes.pop_into(out.room_for_bytes(names.size), names.size);
        out.finish_written(unit().trace_id(), names);
    }

    Cycle next_beat_from() const { return drain_.next_beat_from(unit().least_beat()); }
    Cycle next_edge_within_plan() const { return std::min(next_try(next_beat_from()), drain_.critical_edge()); }
    Cycle next_try(Cycle wanted) const {
        if constexpr (is_on_atb) {
            return out.next_try(wanted);
        } else {
            return out.waiting() ? asleep : wanted;
        }
    }

    Planned encode(const Plan& plan) {
        is_encoding_ahead_ = true;
        const Planned planned =
            drain_.fill(plan, first_unsent_, [&](Arrivals& arrivals) { return unit().encode_ahead(plan, arrivals); });
        is_encoding_ahead_ = false;
        return planned;
    }

    /// Keeps the blocks that retire by `last_edge`. If there are others, it goes back and encodes only the first again.
    [[gnu::noinline]] void end_plan(Cycle last_edge) {
        Plan plan = *std::exchange(plan_, std::nullopt);
        if (plan.cycle_of(plan.work_of(planned_)) > last_edge) {
            plan.end_by(last_edge);
            restore();
            planned_ = encode(plan);
        }
        unit().count_planned(planned_.instructions);
        admit_all();
        planner_->end_plan(planned_);
    }

    void save() {
        saved_generator_ = *generator_;
        saved_extent_ = fifo_.extent();
    }
    void restore() {
        *generator_ = *saved_generator_;
        fifo_.rewind(saved_extent_);
    }

    Generator* generator_;
    EncoderId encoder_ = no_encoder;
    EncoderFifo fifo_;
    std::uint32_t capacity_;
    FifoLevels levels_;
    bool overflowed_ = false;
    std::optional<std::uint64_t> flush_to_;

    bool can_stall_ = true;
    std::optional<Cycle> stall_delay_;  ///< If it is to stall.
    Cycle stall_from_ = Cycle::never();
    Cycle stall_until_;
    Clocked* stalled_cpu_ = nullptr;
    Unrest unrest_{scheduler()};  ///< A stalled CPU has no tick to show when it may next trap.
    Skipper* skipper_ = nullptr;

    std::optional<Plan> plan_;
    Planned planned_;
    std::uint64_t first_unsent_ = 0;  ///< When the plan began.
    Planner* planner_ = nullptr;
    PlanDrain drain_{fifo_, levels_};
    bool is_encoding_ahead_ = false;
    std::optional<Generator> saved_generator_;
    EncoderFifo::Extent saved_extent_;

    std::uint64_t overflows_ = 0;
    std::uint64_t stalls_ = 0;
};

}  // namespace tracefab
