// Trigger wires. A change shows from the receiver's first edge after it, and no pulse is too short to be seen.
#pragma once

#include <functional>
#include <string>
#include <systemc>
#include <vector>

#include "tracefab/base/bus/handshake.hpp"

namespace tracefab {

/// What the trigger pins of one component share.
struct TriggerInterface {
    Clocked& owner;
    /// Set for good once an input has risen or an output has a listener. Until then the owner may ignore its pins.
    bool in_use = false;

    /// A pin can start a flush on any edge.
    void begin_use() {
        in_use = true;
        owner.scheduler().forgo_batches();
    }
};

class TriggerInput;

class TriggerOutput final : public sc_core::sc_object {
public:
    /// `level` computes what the pin shows, and changes nothing.
    TriggerOutput(const std::string& name, TriggerInterface& interface, std::function<bool()> level)
        : sc_object(name.c_str()), interface_(interface), level_(std::move(level)) {}

    /// Any number of outputs may lead to an input, which sees their OR.
    void connect(TriggerInput& input);
    bool connected() const { return !inputs_.empty(); }
    /// Sends a change of level on its way. The owner calls it at the end of a tick.
    void publish();
    /// The owner has been reset.
    void reset() {
        if (interface_.in_use) {
            publish();
        }
    }

private:
    friend class TriggerInput;

    bool published_before(Time time) const { return changed_at_ < time ? published_ : earlier_; }

    TriggerInterface& interface_;
    std::function<bool()> level_;
    std::vector<TriggerInput*> inputs_;
    bool published_ = false;
    bool earlier_ = false;
    Time changed_at_;
};

/// Its owner is woken by each change.
class TriggerInput final : public sc_core::sc_object {
public:
    TriggerInput(const std::string& name, TriggerInterface& interface)
        : sc_object(name.c_str()), interface_(interface) {}

    /// A rising edge from outside the model.
    void pulse();
    /// Has the outputs that lead here published from now on. Call it between edges.
    void listen();
    void reset() { rise_ = {}; }

    /// In a tick: whether it has risen since the last edge.
    bool take_rise() { return rise_.take(interface_.owner.now()); }
    /// In a tick, and in place of take_rise(): whether it has been high since the last edge.
    bool sample();
    /// For a register access, which falls between two edges.
    bool level() const;

private:
    friend class TriggerOutput;

    TriggerInterface& interface_;
    std::vector<TriggerOutput*> sources_;
    Pulse rise_;
};

}  // namespace tracefab
