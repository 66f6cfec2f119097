#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <random>
#include <systemc>
#include <vector>

#include "tracefab/base/time/tick_wheel.hpp"

namespace tracefab {

enum class Pace : std::uint8_t {
    Lockstep,  ///< Tick everything on every cycle.
    Sleep,     ///< Tick only what is awake, and stay level with SystemC's time.
    RunAhead,  ///< Also go on to just before the next pending SystemC event. sc_time_stamp() is then stale in ticks.
};

struct SchedulerParams {
    Pace pace = Pace::Sleep;
    /// Tick simultaneous edges in a random order, to show that the order does not matter.
    std::optional<std::uint64_t> shuffle_seed;
};

/// Looks into the model at times of its own choosing, without an event in SystemC. It must change nothing.
class Probe {
public:
    virtual ~Probe() = default;
    /// All up to and including `time` has happened, and nothing more will before `quiet_until`, which depends on the
    /// pace. Returns the time of the next look, which is later, or never.
    virtual Time look(Time time, Time quiet_until) = 0;
};

class Scheduler;

/// Is told whenever any clock is about to stop, start or change its frequency, and when it has. The model is settled.
class ClockWatcher {
public:
    explicit ClockWatcher(Scheduler& scheduler);
    virtual ~ClockWatcher();
    ClockWatcher(const ClockWatcher&) = delete;
    ClockWatcher& operator=(const ClockWatcher&) = delete;

    virtual void before_clock_change() {}
    virtual void after_clock_change() {}

private:
    std::list<ClockWatcher*>& watchers_;
    std::list<ClockWatcher*>::iterator place_;
};

/// The one SystemC process that ticks every clock domain. Every pace gives the same results.
class Scheduler : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Scheduler;

    explicit Scheduler(const sc_core::sc_module_name& name, const SchedulerParams& params = {});

    /// The model's time: that of the edge being ticked, or of the last call to settle().
    Time now() const { return now_; }

    /// Ticks every edge up to and including SystemC's time. Whatever calls into the model from outside a tick
    /// does this first, so that the order of processes within an instant does not matter.
    void settle() {
        if (!ticking_) {
            catch_up();
        }
    }

    /// Notifies the event at the model's time, and runs no further ahead than that.
    void notify(sc_core::sc_event& event);
    /// Gives SystemC a turn after the present edge, or after the batches that have begun.
    void end_run_ahead() { horizon_ = std::min(horizon_, std::max(now_, furthest_calm_)); }
    /// In a tick: the model will give SystemC a turn after this time, at the latest.
    Time horizon() const { return horizon_; }

    /// Something has happened that may lead to a request. No batch begins until `time` has passed.
    void stir(Time time) {
        stirred_until_ = std::max(stirred_until_, time);
        calm_until_ = {};
    }
    /// From now on, the model goes edge by edge.
    void forgo_batches() { stir(Time::never()); }

    /// Never run ahead of `time`. SystemC does not tell us where sc_start(duration) will end, so its caller must.
    void fence(Time time) { fence_ = time; }

    /// The probe's first look must not be in the past. It must last until the model has stopped.
    void add_probe(Probe& probe, Time first_look);
    /// Between its looks, a probe may ask for an earlier one.
    void recall_probe(const Probe& probe, Time look);

    Time kernel_time() const { return from_kernel(sc_core::sc_time_stamp()); }
    Time from_kernel(const sc_core::sc_time& time) const { return Time{time.value() / ticks_per_picosecond_}; }
    sc_core::sc_time to_kernel(Time time) const;

    Pace pace() const { return pace_; }
    std::uint64_t ticks() const { return ticks_; }
    /// For probes: it rises with each batch of beats on an ATB, and each write burst.
    std::uint64_t transfers() const { return transfers_; }
    void note_transfer() { ++transfers_; }

    /// Called whenever SystemC runs the scheduler, which a busy model lets it do every million ticks. It lets the host
    /// look in on a long simulation without adding events to it.
    std::function<void()> on_activation;

private:
    friend class Batched;
    friend class ClockDomain;
    friend class ClockWatcher;
    friend class Clocked;
    friend class Notice;
    friend class Unrest;

    struct Appointment {
        Probe* probe;
        Time time;
    };

    void activate();
    void catch_up();
    void tick_to_horizon();
    void tick_edge(TickWheel& wheel);
    void watch(TickWheel& wheel);
    TickWheel& earliest();
    void find_calm(const TickWheel& ticking);
    static Cycle open_edge(TickWheel& wheel);
    static void close_edge(TickWheel& wheel, Cycle cycle);
    void tick(TickWheel& wheel, unsigned part, Cycle cycle);
    void tick_out_of_turn(TickWheel& wheel, unsigned part);
    /// For lockstep and for a shuffled order.
    void tick_one_part(TickWheel& earliest);
    void arm();
    void serve_probes(Time quiet_until);
    void begin_clock_change();
    void end_clock_change(Time stirred_until);

    Pace pace_;
    std::optional<std::mt19937_64> shuffle_;
    std::uint64_t ticks_per_picosecond_;
    std::vector<TickWheel*> wheels_;  ///< Those that are watched.
    Time now_;
    Time horizon_;
    Time next_look_ = Time::never();
    Time fence_ = Time::never();
    /// Up to this time nothing acts but the fabric, and that makes no request. Zero if that is not worth a batch.
    Time calm_until_;
    Time furthest_calm_;
    Time stirred_until_;
    unsigned unrests_ = 0;
    std::deque<Time> notices_;
    bool is_in_batch_ = false;
    bool ticking_ = false;
    std::uint64_t ticks_ = 0;
    std::uint64_t transfers_ = 0;
    std::vector<Appointment> looks_;
    sc_core::sc_event alarm_;
    std::list<ClockWatcher*> clock_watchers_;
};

/// No calm lasts longer than this. It is for a part of the fabric that can call on software, but not at once.
class Notice {
public:
    explicit Notice(Scheduler& scheduler) : length_(scheduler.notices_.emplace_back(Time::never())) {}

    /// It holds from the next calm on.
    void set(Time length) { length_ = length; }

private:
    Time& length_;
};

/// While one is held, the whole model goes edge by edge.
class Unrest {
public:
    explicit Unrest(Scheduler& scheduler) : scheduler_(scheduler) {}

    void hold(bool held) {
        if (held != is_held_) [[unlikely]] {
            is_held_ = held;
            scheduler_.unrests_ += held ? 1 : -1;
            scheduler_.stir({});
        }
    }

private:
    Scheduler& scheduler_;
    bool is_held_ = false;
};

}  // namespace tracefab
