#include "software/linux/coresight/riscv/encoder_driver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tracefab/formats/frame.hpp"
#include "tracefab/riscv/encoder_params.hpp"
#include "tracefab/riscv/encoder_registers.hpp"

namespace tracefab::os {

void RvEncoderDriver::probe(Processor& cpu) {
    const std::uint32_t implementation = activate(cpu);
    // The field keeps the most that the hardware has.
    write(cpu, riscv::tr_te_inst_features, riscv::source_bits.of(riscv::source_id.width));
    most_src_bits_ = riscv::source_bits.get(read(cpu, riscv::tr_te_inst_features));
    print(cpu, fmt::format("CPU{}: trace encoder v{}.{} initialized", raw(*description().cpu),
                           riscv::version_major.get(implementation), riscv::version_minor.get(implementation)));
}

RvEncoderDriver::Programming RvEncoderDriver::programming_for(const RvtraceParams& asked) const {
    using namespace riscv;
    const bool is_ntrace = asked.format == Format::NTrace;
    const std::uint32_t src_bits = std::min(asked.src_bits, most_src_bits_);
    return {.control = inst_mode.of(asked.mode == RvtraceParams::Mode::History ? mode_history : mode_branches) |
                       send_context.when(asked.context) | inst_trigger_enable.mask() | stall_enable.when(asked.stall) |
                       inhibit_src.when(src_bits == 0) | sync_mode.of(raw(asked.sync_mode)) |
                       sync_max.of(asked.sync_max) | trace_format.of(raw(asked.format)),
            .features = no_address_difference.when(asked.full_address && !is_ntrace) |
                        implicit_return_enable.when(asked.implicit_return) |
                        repeated_history.when(asked.repeats && is_ntrace) |
                        extend_address_msb.when(asked.extend_address && is_ntrace) |
                        source_id.of(raw(*description().cpu)) | source_bits.of(src_bits),
            .timestamps = ts_active.when(asked.timestamps) | ts_enable.when(asked.timestamps)};
}

void RvEncoderDriver::program_filter(Processor& cpu, const TraceOptions& options) const {
    using namespace riscv;
    const bool filters = options.exclude_user || options.exclude_kernel;
    if (filters) {
        write(cpu, tr_te_filter0_match_inst,
              match_user.when(!options.exclude_user) | match_supervisor.when(!options.exclude_kernel));
        write(cpu, tr_te_filter0_control, mask_of(filter_enable, filter_match_privilege));
    }
    write(cpu, tr_te_inst_filters, use_filter0.when(filters));
}

bool RvEncoderDriver::enable(Processor& cpu, const TraceOptions& options, TraceId /*id*/) {
    using namespace riscv;
    if (in_use_) {
        return false;
    }
    const Programming wanted = in_use_.emplace(programming_for(options.rvtrace));
    write(cpu, tr_te_control, wanted.control | active.mask());
    write(cpu, tr_te_inst_features, wanted.features);
    program_filter(cpu, options);
    if (!options.starts_paused && !start_tracing(cpu)) {
        in_use_.reset();
    }
    return in_use_.has_value();
}

bool RvEncoderDriver::start_tracing(Processor& cpu) {
    using namespace riscv;
    const Programming wanted = in_use_.value_or(Programming{});
    if (!switch_on(cpu, wanted.control)) {
        return false;
    }
    if (wanted.timestamps != 0) {
        write(cpu, tr_ts_control, wanted.timestamps);
    }
    write(cpu, tr_te_control, wanted.control | mask_of(active, riscv::enable, inst_tracing));
    return true;
}

void RvEncoderDriver::resume(Processor& cpu) {
    start_tracing(cpu);
}

void RvEncoderDriver::pause(Processor& cpu) {
    const Programming programmed = in_use_.value_or(Programming{});
    if (programmed.timestamps != 0) {
        write(cpu, riscv::tr_ts_control, 0);
    }
    switch_off(cpu, programmed.control);
}

void RvEncoderDriver::disable(Processor& cpu) {
    pause(cpu);
    in_use_.reset();
}

TraceSource RvEncoderDriver::describe(const TraceOptions& options, TraceId id) const {
    const Programming wanted = programming_for(options.rvtrace);
    const bool has_bridge = id != padding_id;
    // No register tells the depth of the return stack, so that comes from the firmware.
    const std::uint32_t return_stack = description().params<RvEncoderParams>().return_stack;
    return {.riscv =
                RiscvSource{riscv::trace_settings(wanted.control, wanted.features, wanted.timestamps, return_stack),
                            has_bridge, has_bridge ? std::optional(id) : std::nullopt}};
}

}  // namespace tracefab::os
