// The TMC's control and status registers.
#include "tracefab/tmc/tmc.hpp"

namespace tracefab {

RegisterFile::Hooks& Tmc::add_setting(const Register& setting) {
    return registers_.add(setting).programmed_while([this] { return state_ == State::Disabled; });
}

void Tmc::check_alignment(const Register& where, std::uint64_t value, std::uint64_t unit) const {
    if (value % unit != 0) {
        registers_.report_misuse(MisuseKind::UnalignedPointer, where.offset,
                                 hex_text(value) + " is not a multiple of " + std::to_string(unit) + " bytes");
    }
}

void Tmc::add_registers(const TmcParams& params) {
    Register mode_register = tmc::mode;
    Register status_register = tmc::sts;
    if (is_soc600()) {
        mode_register.writable |= tmc::stall_on_stop.mask();
        status_register.access = Access::ReadWrite;
    }
    for (const Register& setting : {tmc::trg, mode_register, tmc::bufwm}) {
        add_setting(setting);
    }
    registers_.add(tmc::pscr, params.pscr_reset);
    registers_.add(tmc::ctl).on_write([this](std::uint32_t /*value*/) { follow_enable(); });
    add_setting(status_register).value([this] { return status(); }).on_write([this](std::uint32_t value) {
        wrapped_ = tmc::full.is_set(value);
    });
    registers_.add(tmc::ffsr).value([this] {
        return tmc::flush_in_progress.when(flush_running_.any()) | tmc::formatter_stopped.when(formatter_is_stopped());
    });
    registers_.add(tmc::ffcr)
        .value([this] {
            return registers_[tmc::ffcr] | tmc::flush_manual.when(flush_waiting_.manual || flush_running_.manual);
        })
        .on_write([this](std::uint32_t value) { on_control_write(value); });
}

void Tmc::on_control_write(std::uint32_t value) {
    // Writing back a FlushMan that still reads 1 asks for nothing new.
    if (tmc::flush_manual.is_set(value) && !flush_running_.manual) {
        flush_waiting_.manual = true;
    }
    if (tmc::drain_buffer.is_set(value) && state_ == State::Stopped && mode_ == tmc::Mode::Circular && formatted_) {
        drain();
    }
}

std::string_view Tmc::state_name() const {
    // In the order of State.
    static constexpr std::array names{"disabled", "running", "stopping", "stopped", "draining", "disabling"};
    return state_ == State::Running && flush_running_.any() ? "flushing" : names.at(raw(state_));
}

std::uint32_t Tmc::status() const {
    const std::uint64_t watermark = uses_watermark() ? std::uint64_t{registers_[tmc::bufwm]} * tmc::word_size : 0;
    const bool is_full = mode_ == tmc::Mode::Circular ? (wrapped_ && unlanded() == 0) || has_wrapped()
                                                      : level_ + watermark >= buffer_size();
    return tmc::full.when(is_full) | tmc::triggered.when(triggered_) | tmc::ready.when(is_ready()) |
           tmc::formatter_empty.when(formatter_is_stopped()) |
           tmc::empty.when(tmc::capture_enable.is_set(registers_[tmc::ctl]) && level_ == 0) |
           tmc::memory_error.when(memory_error_);
}

bool Tmc::formatter_is_stopped() const {
    return state_ != State::Running && packer_.empty() && unwritten() == 0;
}

}  // namespace tracefab
