#include "machine/hang_watch.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/base/tracer.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/system/apb_bus.hpp"

namespace tracefab {
namespace {

// Looks are rare enough to cost nothing beside the instructions between them, and grow rarer while little is traced.
constexpr Time shortest_interval = microseconds(100);
constexpr Cycle longest_interval_while_running{10'000'000};  // A tracer may begin at any moment.
constexpr Time longest_interval = seconds(100'000);
constexpr std::uint64_t busy_instructions = 20'000;

}  // namespace

HangWatch::HangWatch(const sc_core::sc_module_name& name, const Platform& platform, Time patience)
    : sc_module(name), platform_(platform), patience_(patience), interval_(shortest_interval) {
    SC_METHOD(on_timer);
    sensitive << timer_;
}

bool HangWatch::look(bool has_timed_out) {
    std::optional<Diagnosis> found = diagnose(platform_);
    if (!found || (found->is_switched_off && !has_timed_out && has_switch_ahead())) {
        hung_since_ = Time::never();
        is_final_ = diagnosis_.has_value();
        return false;
    }
    if (hung_since_ == Time::never()) {
        hung_since_ = found->time;
        look_after(patience_);
    }
    // Later looks at the same hang show how far it has spread.
    if (!is_final_) {
        // Trace may well wait for a part that is off. That is a hang only once someone has given up on it.
        (found->is_switched_off ? standstill_ : diagnosis_) = std::move(found);
    }
    return true;
}

void HangWatch::confirm() {
    if (!std::exchange(is_final_, true) && !diagnosis_) {
        diagnosis_ = std::move(standstill_);
    }
}

bool HangWatch::has_switch_ahead() const {
    const auto& schedule = platform_.description().schedule;
    return std::any_of(schedule.lower_bound(platform_.apb().now()), schedule.end(),
                       [this](const auto& entry) { return platform_.power().would_revive(entry.second); });
}

void HangWatch::note_timeout() {
    if (look(true)) {
        confirm();
    }
}

void HangWatch::note_activity() {
    interval_ = shortest_interval;
    look_after(interval_);
}

void HangWatch::on_timer() {
    if (look()) {
        const Time hung_for = platform_.apb().now() - hung_since_;
        if (hung_for < patience_) {
            look_after(patience_ - hung_for);
        } else if (on_lasting_hang) {
            if (!diagnosis_) {
                confirm();
            }
            on_lasting_hang();
        }
    }
    std::uint64_t seen = 0;
    Time longest = longest_interval;
    for (CpuId cpu{}; raw(cpu) < platform_.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        if (const TraceEncoder* tracer = platform_.encoder(cpu)) {
            seen += tracer->traced_instructions() + tracer->dropped_instructions();
        }
        if (platform_.cpu(cpu).is_retiring()) {
            const Time allowed = platform_.cpu(cpu).clock().length_of(longest_interval_while_running);
            longest = std::clamp(allowed, shortest_interval, longest);
        }
    }
    const bool is_busy = seen - std::exchange(seen_, seen) >= busy_instructions;
    interval_ = std::clamp(is_busy ? Time{interval_.count() / 2} : interval_ * 2, shortest_interval, longest);
    look_after(interval_);
}

void HangWatch::look_after(Time delay) {
    // Of two notifications, SystemC keeps the earlier.
    timer_.notify(platform_.apb().scheduler().to_kernel(delay));
}

}  // namespace tracefab
