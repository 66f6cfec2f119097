#include "tracefab/base/scheduler.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tracefab/base/clocked.hpp"

namespace tracefab {
namespace {

// With nothing pending in SystemC, a busy model would otherwise never give the kernel a turn.
constexpr std::uint64_t most_ticks_ahead = 1'000'000;

}  // namespace

Scheduler::Scheduler(const sc_core::sc_module_name& name, const SchedulerParams& params)
    : sc_module(name), pace_(params.pace), ticks_per_picosecond_(sc_core::sc_time(1, sc_core::SC_PS).value()) {
    if (ticks_per_picosecond_ == 0) {
        throw std::invalid_argument("tracefab needs a SystemC time resolution of 1 ps or finer");
    }
    if (params.shuffle_seed) {
        shuffle_.emplace(*params.shuffle_seed);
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
}

void Scheduler::activate() {
    settle();
    if (pace_ == Pace::RunAhead) {
        alarm_.cancel();
        const Time pending = from_kernel(sc_core::sc_time_to_pending_activity());
        if (pending > Time{0}) {
            horizon_ = std::min(fence_, kernel_time() + pending - Time{1});
            tick_to_horizon();
        }
    }
    arm();
}

void Scheduler::run_to(Time time) {
    while (!agenda_.empty() && agenda_.back().time <= time) {
        horizon_ = time;
        tick_to_horizon();
        arm();
    }
    now_ = std::max(now_, time);
}

void Scheduler::tick_to_horizon() {
    ticking_ = true;
    const std::uint64_t last_tick = ticks_ + most_ticks_ahead;
    while (!agenda_.empty() && agenda_.back().time <= horizon_) {
        if (shuffle_) {
            shuffle_next();
        }
        const Appointment next = agenda_.back();
        agenda_.pop_back();
        now_ = next.time;
        tick(*next.part);
        if (ticks_ >= last_tick) {
            horizon_ = now_;
        }
    }
    ticking_ = false;
}

void Scheduler::tick(Clocked& part) {
    const Cycle cycle = std::exchange(part.due_, Cycle::never());
    const Cycle asked_earlier = std::exchange(part.due_after_, Cycle::never());
    part.clock_.reach(cycle);
    ++ticks_;
    const Cycle asked = part.tick(cycle);
    const Cycle soonest = cycle + one_cycle;
    book(part, pace_ == Pace::Lockstep ? soonest : std::max(soonest, std::min(asked, asked_earlier)));
}

void Scheduler::book(Clocked& part, Cycle cycle) {
    if (cycle >= part.due_) {
        if (cycle > part.due_) {
            part.due_after_ = std::min(part.due_after_, cycle);
        }
        return;
    }
    if (part.due_ != Cycle::never()) {
        cancel(part);
    }
    part.due_ = cycle;
    const Appointment appointment{part.clock_.time_of(cycle), &part};
    agenda_.push_back(appointment);
    auto place = agenda_.end() - 1;
    for (; place != agenda_.begin() && place[-1].time < appointment.time; --place) {
        place[0] = place[-1];
    }
    *place = appointment;
    if (!ticking_) {
        arm();
    }
}

void Scheduler::cancel(Clocked& part) {
    std::erase_if(agenda_, [&part](const Appointment& entry) { return entry.part == &part; });
}

void Scheduler::shuffle_next() {
    const Time time = agenda_.back().time;
    const auto later =
        std::find_if(agenda_.rbegin(), agenda_.rend(), [time](const Appointment& entry) { return entry.time != time; });
    const auto simultaneous = static_cast<std::uint64_t>(later - agenda_.rbegin());
    std::swap(agenda_.back(), agenda_[agenda_.size() - 1 - (*shuffle_)() % simultaneous]);
}

void Scheduler::arm() {
    if (!agenda_.empty()) {
        const Time next = agenda_.back().time;
        alarm_.notify(to_kernel(next - std::min(next, kernel_time())));
    }
}

}  // namespace tracefab
