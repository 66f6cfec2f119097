#include "tracefab/base/time/scheduler.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include "tracefab/base/time/clocked.hpp"

namespace tracefab {
namespace {

// With nothing pending in SystemC, a busy model would otherwise never give the kernel a turn.
constexpr std::uint64_t most_ticks_ahead = 1'000'000;
// A shorter calm is not worth the questions that begin a batch.
constexpr Time shortest_calm = nanoseconds(20);
constexpr Time longest_calm = milliseconds(1);

}  // namespace

Scheduler::Scheduler(const sc_core::sc_module_name& name, const SchedulerParams& params)
    : sc_module(name), pace_(params.pace), ticks_per_picosecond_(sc_core::sc_time(1, sc_core::SC_PS).value()) {
    if (ticks_per_picosecond_ == 0) {
        throw std::invalid_argument("tracefab needs a SystemC time resolution of 1 ps or finer");
    }
    if (params.shuffle_seed) {
        shuffle_.emplace(*params.shuffle_seed);
    }
    if (pace_ != Pace::RunAhead) {
        forgo_batches();
    }
    SC_METHOD(activate);
    sensitive << alarm_;
}

sc_core::sc_time Scheduler::to_kernel(Time time) const {
    return sc_core::sc_time::from_value(time.count() * ticks_per_picosecond_);
}

void Scheduler::notify(sc_core::sc_event& event) {
    event.notify(to_kernel(now_ - std::min(now_, kernel_time())));
    horizon_ = now_;
    calm_until_ = {};
}

void Scheduler::activate() {
    settle();
    if (on_activation) {
        on_activation();
    }
    if (pace_ == Pace::RunAhead && !wheels_.empty()) {
        alarm_.cancel();
        const Time pending = from_kernel(sc_core::sc_time_to_pending_activity());
        if (pending > Time{0}) {
            horizon_ = std::min(fence_, kernel_time() + pending - Time{1});
            tick_to_horizon();
        }
    }
    arm();
}

inline TickWheel& Scheduler::earliest() {
    TickWheel* first = wheels_.front();
    std::uint64_t first_time = first->next_time.count();
    for (TickWheel* wheel : std::span(wheels_).subspan(1)) {
        // Which clock comes next is not predictable, so this is written to need no branch.
        const std::uint64_t time = wheel->next_time.count();
        first = time < first_time ? wheel : first;
        first_time = time < first_time ? time : first_time;
    }
    return *first;
}

inline void Scheduler::find_calm(const TickWheel& ticking) {
    const Time known = std::exchange(calm_until_, {});
    if (ticking.sway != Sway::Fabric || unrests_ != 0 || now_ <= stirred_until_) {
        return;
    }
    // Whatever could end a calm sooner has cleared it.
    if (known >= now_ + shortest_calm) {
        calm_until_ = known;
        return;
    }
    Time until = std::min(horizon_, next_look_);
    for (const TickWheel* wheel : wheels_) {
        until = std::min(until, wheel->sway == Sway::Fabric ? until : wheel->next_time);
    }
    for (const Time length : notices_) {
        until = std::min(until, now_ + std::min(length, longest_calm));
    }
    if (until >= now_ + shortest_calm) {
        calm_until_ = until - now_ > longest_calm ? now_ + longest_calm : until;
        furthest_calm_ = std::max(furthest_calm_, calm_until_);
    }
}

inline Cycle Scheduler::open_edge(TickWheel& wheel) {
    wheel.clock.reach(wheel.next, wheel.next_time + Time{1});
    if (wheel.first_later == wheel.next) {
        wheel.bring_forward(wheel.next);
    }
    return wheel.next;
}

inline void Scheduler::close_edge(TickWheel& wheel, Cycle cycle) {
    wheel.next = wheel.close(cycle);
    wheel.next_time = wheel.next == Cycle::never() ? Time::never() : wheel.clock.time_of(wheel.next);
}

inline void Scheduler::tick(TickWheel& wheel, unsigned part, Cycle cycle) {
    const TickWheel::Parts bit = TickWheel::Parts{1} << part;
    wheel.due_at(cycle) &= ~bit;
    ++ticks_;
    const Cycle asked = wheel.parts[part]->tick(cycle);
    if (asked == Clocked::asleep) {
        return;
    }
    if (wheel.ticking && asked <= cycle + one_cycle) {
        wheel.woken |= bit;
    } else if (asked < cycle + Cycle{TickWheel::size}) {
        wheel.add_soon(bit, std::max(asked, cycle + one_cycle));
    } else {
        wheel.add_later(part, asked);
    }
}

inline void Scheduler::tick_edge(TickWheel& wheel) {
    const Cycle cycle = open_edge(wheel);
    // Any order would do. Last made first is mostly downstream first, in which slices seldom fill.
    wheel.ticking = true;
    for (TickWheel::Parts due = wheel.due_at(cycle); due != 0; due = wheel.due_at(cycle)) {
        tick(wheel, (TickWheel::size - 1) ^ std::countl_zero(due), cycle);
    }
    wheel.ticking = false;
    wheel.add_soon(std::exchange(wheel.woken, 0), cycle + one_cycle);
    close_edge(wheel, cycle);
}

[[gnu::noinline]] void Scheduler::catch_up() {
    const Time time = kernel_time();
    while (true) {
        if (!wheels_.empty() && earliest().next_time <= time) {
            horizon_ = time;
            tick_to_horizon();
        } else if (next_look_ < time) {
            serve_probes(time);
        } else {
            break;
        }
        arm();
    }
    now_ = std::max(now_, time);
}

void Scheduler::tick_to_horizon() {
    ticking_ = true;
    const bool is_plain = pace_ != Pace::Lockstep && !shuffle_;
    std::uint64_t last_tick = ticks_ + most_ticks_ahead;
    for (TickWheel* wheel = &earliest(); wheel->next_time <= horizon_; wheel = &earliest()) {
        if (next_look_ < wheel->next_time) [[unlikely]] {
            serve_probes(wheel->next_time);
            continue;
        }
        now_ = wheel->next_time;
        find_calm(*wheel);
        if (is_plain) [[likely]] {
            tick_edge(*wheel);
        } else {
            tick_one_part(*wheel);
        }
        if (ticks_ >= last_tick) [[unlikely]] {
            last_tick = UINT64_MAX;
            end_run_ahead();
        }
    }
    for (TickWheel* wheel : wheels_) {
        wheel->watched = wheel->next != Cycle::never();
    }
    std::erase_if(wheels_, [](const TickWheel* wheel) { return !wheel->watched; });
    calm_until_ = {};
    ticking_ = false;
}

[[gnu::noinline]] void Scheduler::watch(TickWheel& wheel) {
    if (!wheel.watched) {
        wheel.watched = true;
        wheels_.push_back(&wheel);
    }
    if (!ticking_) {
        arm();
    }
}

void Scheduler::tick_out_of_turn(TickWheel& wheel, unsigned part) {
    const Cycle cycle = open_edge(wheel);
    if ((wheel.due_at(cycle) >> part & 1U) != 0) {
        tick(wheel, part, cycle);
    }
}

void Scheduler::tick_one_part(TickWheel& earliest) {
    TickWheel* wheel = &earliest;
    if (shuffle_) {
        TickWheel* any = wheels_[(*shuffle_)() % wheels_.size()];
        wheel = any->next_time == now_ ? any : wheel;
    }
    const Cycle cycle = open_edge(*wheel);
    TickWheel::Parts due = wheel->due_at(cycle);
    if (due == 0) {
        if (pace_ == Pace::Lockstep) {
            wheel->add_soon(wheel->members, cycle + one_cycle);
        }
        close_edge(*wheel, cycle);
        return;
    }
    for (auto skip = shuffle_ ? (*shuffle_)() % std::popcount(due) : 0; skip != 0; --skip) {
        due &= due - 1;
    }
    tick(*wheel, std::countr_zero(due), cycle);
}

void Scheduler::add_probe(Probe& probe, Time first_look) {
    looks_.push_back({&probe, first_look});
    next_look_ = std::min(next_look_, first_look);
}

void Scheduler::recall_probe(const Probe& probe, Time look) {
    Appointment& next = *std::ranges::find(looks_, &probe, &Appointment::probe);
    next.time = std::min(next.time, look);
    next_look_ = std::min(next_look_, look);
}

[[gnu::noinline]] void Scheduler::serve_probes(Time quiet_until) {
    const bool was_ticking = std::exchange(ticking_, true);
    calm_until_ = {};
    now_ = std::exchange(next_look_, Time::never());
    for (Appointment& look : looks_) {
        look.time = look.time == now_ ? look.probe->look(now_, quiet_until) : look.time;
        next_look_ = std::min(next_look_, look.time);
    }
    ticking_ = was_ticking;
}

void Scheduler::arm() {
    if (const Time next = wheels_.empty() ? Time::never() : earliest().next_time; next != Time::never()) {
        alarm_.notify(to_kernel(next - std::min(next, kernel_time())));
    }
}

void Scheduler::begin_clock_change() {
    settle();
    for (ClockWatcher* watcher : clock_watchers_) {
        watcher->before_clock_change();
    }
}

void Scheduler::end_clock_change(Time stirred_until) {
    stir(stirred_until);
    for (ClockWatcher* watcher : clock_watchers_) {
        watcher->after_clock_change();
    }
    arm();
}

ClockWatcher::ClockWatcher(Scheduler& scheduler)
    : watchers_(scheduler.clock_watchers_), place_(watchers_.insert(watchers_.end(), this)) {}

ClockWatcher::~ClockWatcher() {
    watchers_.erase(place_);
}

}  // namespace tracefab
