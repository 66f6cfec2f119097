// A component whose logic is outside the model, behind signals: Verilated RTL, or pin-level SystemC.
#pragma once

#include <map>
#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// The side of a port that its PinComponent clocks.
class PinPort {
public:
    virtual ~PinPort() = default;

    /// Shows on the pins what an edge at `time` is to see.
    virtual void drive(Time time) = 0;
    /// Just before the clock rises: takes part in the edge's handshakes.
    virtual void sample() = 0;
    /// Once the edge's effects have settled: passes on what the logic has raised.
    virtual void look() {}
};

/// Derive from it, give it AtbToPins and AtbFromPins ports, and bind the logic to their signals, `clk` and `resetn`.
///
/// On each edge of its domain the model ticks first, and `clk` rises some delta cycles later, so the ports add no
/// latency. `resetn` is low for edge 0, for the edge after a reset, and while it is off. The clock never sleeps.
class PinComponent : public Component, private ClockWatcher {
public:
    using SC_CURRENT_USER_MODULE = PinComponent;

    PinComponent(const sc_core::sc_module_name& name, ClockDomain& clock);

    sc_core::sc_signal<bool> clk{"clk"};
    sc_core::sc_signal<bool> resetn{"resetn"};

    void list_held(std::vector<ByteRange>& held) const override;

protected:
    /// The place to write the logic's other inputs.
    virtual void before_edge() {}

private:
    friend class AtbToPinsBase;
    friend class AtbFromPinsBase;

    enum class Step : std::uint8_t { Start, Drive, Rise, Redrive, Look, Fall };

    Cycle tick(Cycle /*cycle*/) override { return asleep; }
    void step();
    void on_reset(Loss cause) override;
    void after_clock_change() override { clock_changed_.notify(sc_core::SC_ZERO_TIME); }
    void await_edge();
    void await_settling(Step next);
    void await_time(Step next, Time time);

    /// Pins carry no names, so the bytes of each ID are taken to leave in the order in which they entered.
    void enter(TraceId id, const ByteRange& names) { inside_[id].push(names); }
    ByteRange leave(TraceId id, std::uint32_t size);

    std::vector<PinPort*> ports_;
    Step step_ = Step::Start;
    unsigned deltas_left_ = 0;
    Cycle edge_;
    bool owes_reset_ = true;
    sc_core::sc_event clock_changed_;
    std::map<TraceId, NameQueue> inside_;
    std::vector<ByteRange> untraceable_;  ///< They left in a beat that no one range could name.
};

}  // namespace tracefab
