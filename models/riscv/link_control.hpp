// What the ATB bridge, the funnel and the RAM sink share: the meaning of Active, Enable and Empty.
#pragma once

#include <cstdint>
#include <functional>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

/// A component that is *open* to trace from the setting of Enable until the flush that follows its clearing.
class RvControlled : public Batched {
public:
    RegisterFile* registers() final { return &registers_; }

protected:
    RvControlled(const sc_core::sc_module_name& name, ClockDomain& clock, const Register& control);

    RegisterFile& file() { return registers_; }
    const RegisterFile& file() const { return registers_; }
    /// Adds a register that keeps its reset value while Active is 0. `effect` follows each write that is not dropped.
    RegisterFile::Hooks& add_setting(const Register& declaration, std::function<void()> effect = {});

    bool is_open() const { return state_ != State::Closed; }
    /// Enable has been cleared, and the component must flush its inputs and then close().
    bool is_closing() const { return state_ == State::FlushDue || state_ == State::Flushing; }
    /// True once for each clearing of Enable: the flush is to be requested now.
    bool take_flush_due();
    /// Also clears Enable.
    void close();
    bool at_rest() const { return !is_open() && !holds_trace(); }
    Duty becoming_empty() const { return {this, "become empty"}; }

    virtual bool holds_trace() const = 0;
    /// Enable has been set with the component at rest.
    virtual void start() {}
    /// Active has become 0. The registers have their reset values again, and what it holds is lost to `cause`.
    virtual void deactivate(Loss cause) = 0;
    /// A reset does that and more.
    void on_reset(Loss cause) override {
        state_ = State::Closed;
        deactivate(cause);
    }
    /// Makes a value of the control register legal.
    virtual std::uint32_t legal_control(std::uint32_t value) const { return value; }
    /// Follows each write to the control register. `stays_enabled` if Enable was and is set.
    virtual void control_written(bool /*stays_enabled*/) {}

private:
    enum class State : std::uint8_t { Closed, Enabled, FlushDue, Flushing };

    void follow_control();
    void hold_in_reset();

    RegisterFile registers_{*this};
    Register control_;
    State state_ = State::Closed;
};

/// Keeps the rest of a message out once its start has been dropped.
class MessageGate {
public:
    bool at_message_start() const { return !inside_; }
    bool drops_rest() const { return inside_ && !keeps_; }
    void note(bool continues, bool kept) {
        inside_ = continues;
        keeps_ = kept;
    }
    void drop_rest() { keeps_ = false; }

private:
    bool inside_ = false;
    bool keeps_ = false;
};

}  // namespace tracefab
