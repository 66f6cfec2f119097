#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "tracefab/base/bus/triggers.hpp"
#include "tracefab/etm4/signals.hpp"

namespace tracefab::etm4 {

/// The pins between a trace unit and its core's CTI: extin0 to extin3, and extout0 to extout3, which show its events.
/// Make it in the unit's constructor.
class ExternalPins {
public:
    static constexpr unsigned count = external_inputs.width;

    explicit ExternalPins(Clocked& owner);

    TriggerInput& input(unsigned number) { return inputs_.at(number); }
    TriggerOutput& output(unsigned number) { return outputs_.at(number); }
    /// A bit for each event whose output leads somewhere.
    std::uint32_t wired_events() const;

    /// Samples TRCEXTINSELR as the unit is enabled, and forgets the pulses that came before.
    void select_inputs(const RegisterFile& registers, bool is_ete);
    /// The selected inputs that have been high since the last call.
    Signals sample();

    /// The outputs of these events are high for the cycle after the next drive().
    void note_events(std::uint32_t fired) { state_.pending |= fired & wired_events(); }
    /// While it is true, call drive() on every edge.
    bool is_busy() const { return (state_.pending | state_.high) != 0; }
    void drive();

    void reset() { state_ = {}; }

private:
    struct State {
        std::array<std::uint32_t, count> selected{};  ///< The pin behind each selector, or a higher number for none.
        std::uint32_t pending = 0;
        std::uint32_t high = 0;
    };

    TriggerInterface interface_;
    std::deque<TriggerInput> inputs_;
    std::deque<TriggerOutput> outputs_;
    State state_;
};

}  // namespace tracefab::etm4
