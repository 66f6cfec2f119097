#pragma once

#include <functional>
#include <optional>

#include "platform/diagnosis.hpp"

namespace tracefab {

/// Asks the fabric from time to time whether it hangs. The schedule depends only on the simulation, and the answer
/// only on the fabric's state.
class HangWatch : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = HangWatch;

    HangWatch(const sc_core::sc_module_name& name, const Platform& platform, Time patience);

    /// Called when a hang has lasted for `patience` since it was found.
    std::function<void()> on_lasting_hang;

    /// The first hang. If software timed out on it, this is how things stood at the first such timeout.
    const std::optional<Diagnosis>& diagnosis() const { return diagnosis_; }

    Time patience() const { return patience_; }
    /// Looks now. Returns whether the fabric hangs.
    bool look() { return look(false); }
    void note_timeout();
    /// A CPU is about to run, so look soon.
    void note_activity();

private:
    bool look(bool has_timed_out);
    void on_timer();
    void confirm();
    /// Whether the schedule has yet to switch on something that is off.
    bool has_switch_ahead() const;
    void look_after(Time delay);

    const Platform& platform_;
    Time patience_;
    sc_core::sc_event timer_;
    Time interval_;
    std::uint64_t seen_ = 0;           ///< Instructions that tracers had traced or dropped by the last look.
    Time hung_since_ = Time::never();  ///< As far as the looks have seen.
    std::optional<Diagnosis> diagnosis_;
    std::optional<Diagnosis> standstill_;
    bool is_final_ = false;
};

}  // namespace tracefab
