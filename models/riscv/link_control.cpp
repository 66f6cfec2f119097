#include "tracefab/riscv/link_control.hpp"

#include <utility>

#include "tracefab/riscv/control.hpp"

namespace tracefab {

RvControlled::RvControlled(const sc_core::sc_module_name& name, ClockDomain& clock, const Register& control)
    : Batched(name, clock), control_(control) {
    registers_.add(control_, riscv::empty.mask())
        .value([this] {
            return riscv::empty.replace(legal_control(registers_[control_]), !is_closing() && !holds_trace() ? 1 : 0);
        })
        .on_write([this](std::uint32_t /*value*/) { follow_control(); });
}

RegisterFile::Hooks& RvControlled::add_setting(const Register& declaration, std::function<void()> effect) {
    return registers_.add(declaration).on_write([this, declaration, effect = std::move(effect)](std::uint32_t value) {
        if (!riscv::active.is_set(registers_[control_])) {
            registers_[declaration] = declaration.reset;
            registers_.report_misuse(MisuseKind::WriteWhileLocked, declaration.offset,
                                     "a write of " + hex_text(value) + " was dropped, since Active is 0");
        } else if (effect) {
            effect();
        }
    });
}

bool RvControlled::take_flush_due() {
    const bool is_due = state_ == State::FlushDue;
    if (is_due) {
        state_ = State::Flushing;
    }
    return is_due;
}

void RvControlled::close() {
    state_ = State::Closed;
    registers_[control_] &= ~riscv::enable.mask();
}

void RvControlled::follow_control() {
    const bool was_enabled = state_ == State::Enabled;
    if (!riscv::active.is_set(registers_[control_])) {
        hold_in_reset();
    } else if (!riscv::enable.is_set(registers_[control_])) {
        state_ = was_enabled ? State::FlushDue : state_;
    } else if (!was_enabled) {
        if (at_rest()) {
            start();
        } else {
            registers_.report_misuse(MisuseKind::ProgrammedWhileRunning, control_.offset,
                                     "Enable was set again before Empty had risen, so the old settings stay");
        }
        state_ = State::Enabled;
    }
    control_written(was_enabled && state_ == State::Enabled);
}

void RvControlled::hold_in_reset() {
    if (!at_rest()) {
        registers_.report_misuse(MisuseKind::DisabledWithoutFlush, control_.offset,
                                 state_ == State::Enabled ? "Active was cleared while Enable was set"
                                                          : "Active was cleared before Empty had risen");
    }
    state_ = State::Closed;
    for (const RegisterFile::Hooks& hooks : registers_.declared()) {
        registers_[hooks.declaration()] = hooks.declaration().reset;
    }
    deactivate(Loss::DisabledEarly);
}

}  // namespace tracefab
