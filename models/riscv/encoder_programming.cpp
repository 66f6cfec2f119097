// The encoder's registers, and what starting makes of them.
#include <algorithm>
#include <array>

#include "tracefab/riscv/encoder.hpp"

namespace tracefab {
namespace {

/// Those that hold settings, besides trTeControl.
constexpr std::array setting_registers{riscv::tr_te_inst_features, riscv::tr_te_inst_filters, riscv::tr_ts_control,
                                       riscv::tr_te_filter0_control, riscv::tr_te_filter0_match_inst};

bool chooses_ntrace(std::uint32_t control) {
    return riscv::trace_format.get(control) == raw(riscv::Format::NTrace);
}

}  // namespace

void RvEncoder::add_registers() {
    using namespace riscv;
    control_ = legal_control(0);
    registers_.add(tr_te_control, control_)
        .value([this] { return read_control(); })
        .on_write([this](std::uint32_t value) { write_control(value); });
    registers_.add(tr_te_impl).value([this] {
        return implementation_of(ComponentKind::Encoder) | protocol_major.of(chooses_ntrace(control_) ? 1 : 2);
    });
    for (const Register& setting : setting_registers) {
        RegisterFile::Hooks& hooks = registers_.add(setting).on_write([this, setting](std::uint32_t /*value*/) {
            if (!active.is_set(control_)) {
                registers_[setting] = setting.reset;
            }
        });
        // Linux turns timestamps on after Enable, and off before it.
        if (setting.offset != tr_ts_control.offset) {
            hooks.programmed_while([this] { return !enable.is_set(control_); });
        }
        if (setting.offset == tr_te_inst_features.offset) {
            hooks.value([this] { return read_features(); });
        }
    }
    const auto time = [this] { return ts_active.is_set(registers_[tr_ts_control]) ? timestamp(clock().cycle()) : 0; };
    registers_.add(tr_ts_counter_low).value([time] { return static_cast<std::uint32_t>(time()); });
    registers_.add(tr_ts_counter_high).value([time] { return static_cast<std::uint32_t>(time() >> 32U); });
}

std::uint32_t RvEncoder::legal_control(std::uint32_t value) const {
    using namespace riscv;
    if (!active.is_set(value)) {
        return trace_format.of(raw(params_.format));
    }
    if (const std::uint32_t mode = inst_mode.get(value); mode != mode_off) {
        value = inst_mode.replace(value, mode <= mode_branches ? mode_branches : mode_history);
    }
    if (trace_format.get(value) > raw(Format::NTrace)) {
        value = trace_format.replace(value, raw(params_.format));
    }
    return value & tr_te_control.writable;
}

std::uint32_t RvEncoder::read_control() const {
    return control_ | riscv::empty.when(is_empty() && !is_overflowed()) |
           riscv::stall_or_overflow.when(mishaps() != cleared_mishaps_);
}

void RvEncoder::write_control(std::uint32_t written) {
    using namespace riscv;
    conclude_plan();
    end_silence();
    lapse_log().end(position());
    const std::uint32_t before = std::exchange(control_, legal_control(written));
    if (enable.is_set(before & control_) && ((before ^ control_) & control_settings) != 0) {
        registers_.report_misuse(MisuseKind::ProgrammedWhileRunning, tr_te_control.offset,
                                 hex_text(written) + " changes the settings of an encoder that is enabled");
    }
    const bool wanted = enable.is_set(control_) && inst_tracing.is_set(control_) && inst_mode.is_set(control_);
    if (wanted && !tracing_) {
        start();
    } else if (!wanted && tracing_) {
        stop();
    }
    if (stall_or_overflow.is_set(written) || enable.is_set(control_ & ~before) || !active.is_set(control_)) {
        cleared_mishaps_ = mishaps();
    }
    if (!active.is_set(control_)) {
        for (const Register& setting : setting_registers) {
            registers_[setting] = setting.reset;
        }
    }
}

std::uint32_t RvEncoder::read_features() const {
    using namespace riscv;
    const std::uint32_t stored = registers_[tr_te_inst_features];
    const std::uint32_t own =
        chooses_ntrace(control_) ? mask_of(repeated_history, extend_address_msb) : no_address_difference.mask();
    return (stored & (own | implicit_return_enable.mask() | Field{source_id.low, params_.src_bits}.mask())) |
           implicit_return_mode.of(compares_full_address) |
           source_bits.of(std::min(source_bits.get(stored), params_.src_bits));
}

riscv::Generator::Settings RvEncoder::sample_settings() const {
    using namespace riscv;
    const auto sees = [this](Field privilege) {
        const std::uint32_t filter = registers_[tr_te_filter0_control];
        return !use_filter0.is_set(registers_[tr_te_inst_filters]) ||
               (filter_enable.is_set(filter) &&
                (!filter_match_privilege.is_set(filter) || privilege.is_set(registers_[tr_te_filter0_match_inst])));
    };
    return {.trace = trace_settings(control_, read_features(), registers_[tr_ts_control], params_.return_stack),
            .trace_user = sees(match_user),
            .trace_kernel = sees(match_supervisor),
            .sync_mode = static_cast<SyncMode>(sync_mode.get(control_)),
            .sync_period = sync_period_of(control_)};
}

void RvEncoder::start() {
    const riscv::Generator::Settings settings = sample_settings();
    const riscv::Generator::Progress so_far = generator_->progress();
    const riscv::Timebase& timebase = *this;
    if (chooses_ntrace(control_)) {
        generator_ = &generators_.emplace<ntrace::Generator>(settings, packets(), timebase, so_far);
    } else {
        generator_ =
            &generators_.emplace<etrace::Generator>(settings, packets(), timebase, so_far, params_.alignment_period);
    }
    tracing_ = true;
    sees_user_ = settings.trace_user;
    sees_kernel_ = settings.trace_kernel;
    knows_times_ahead_ = has_forecast_ || !settings.trace.timestamps;
    if (riscv::stall_enable.is_set(control_)) {
        stall_at(params_.fifo_size, {});
    }
    after_generating();
}

void RvEncoder::stop() {
    tracing_ = false;
    cease_stalling();
    knows_times_ahead_ = true;
    generator_->disable(clock().cycle());
    after_generating();
    note_end_of_trace();
}

void RvEncoder::on_reset(Loss cause) {
    conclude_plan();
    end_silence();
    if (tracing_) {
        lapse_log().begin(position(), cause);
        stop();
    }
    drop_fifo(cause);
    control_ = legal_control(0);
    cleared_mishaps_ = mishaps();
}

}  // namespace tracefab
