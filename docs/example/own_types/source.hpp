// A tracer that emits ETMv4 packets, with registers of its own design. It has no filters and makes no plans.
#pragma once

#include <array>
#include <utility>

#include "tracefab/base/encoder_shell.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/etm4/generator.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/simulator.hpp"

namespace own {

using namespace tracefab;

namespace tracer {

inline constexpr Field enable{0};
inline constexpr Field idle{0};
inline constexpr Field user{0};
inline constexpr Field kernel{1};
inline constexpr Field context_ids{2};
inline constexpr Field timestamps{3};
inline constexpr Field stall{4};
inline constexpr Field trace_id{8, 7};

// clang-format off
inline constexpr Register run{.name = "RUN", .offset = 0x0, .writable = enable.mask(), .meaning = "Enable. SETUP is sampled when it rises", .dumped = true};
inline constexpr Register state{.name = "STATE", .offset = 0x4, .access = Access::ReadOnly, .meaning = "Idle once it is disabled and empty", .dumped = true};
inline constexpr Register setup{.name = "SETUP", .offset = 0x8, .writable = mask_of(user, kernel, context_ids, timestamps, stall, trace_id), .meaning = "What it traces, and with which ID"};
// clang-format on

}  // namespace tracer

struct SourceParams {
    std::uint32_t fifo_size = 128;
    std::uint32_t sync_period = 4 * kibibyte;
    unsigned width = 32;

    static ParameterTable<SourceParams> table() {
        static constexpr std::array entries{
            parameter<SourceParams, &SourceParams::fifo_size>(
                {.name = "fifo_size", .unit = Unit::Size, .min = 64, .max = mebibyte, .meaning = "Size of the FIFO"}),
            parameter<SourceParams, &SourceParams::sync_period>(
                {.name = "sync_period", .unit = Unit::Size, .min = 256, .max = mebibyte, .meaning = "Between syncs"}),
            parameter<SourceParams, &SourceParams::width>(atb_width("width", "Width of the output")),
        };
        return entries;
    }
};

class Source final : public EncoderShell<Source, etm4::Generator>, private etm4::Generator::Host {
public:
    Source(const sc_core::sc_module_name& name, const SourceParams& params, ClockDomain& clock)
        : EncoderShell(name, clock, params.fifo_size, &generator_), params_(params) {
        registers_.add(tracer::run).on_write([this](std::uint32_t word) { set_enabled(tracer::enable.is_set(word)); });
        registers_.add(tracer::state).value([this] { return tracer::idle.when(is_idle()); });
        registers_.add(tracer::setup).programmed_while([this] { return is_idle(); });
        management::add_all(registers_, {});
    }

    RegisterFile* registers() override { return &registers_; }
    void set_timestamp_source(const TimestampSource& source) override { timestamps_ = &source; }
    bool is_enabled() const override { return is_enabled_; }
    std::uint64_t dropped_instructions() const override { return dropped_; }
    std::uint64_t position() const override { return position_; }

    bool retire(const Block& block, Clocked& cpu) override {
        if (holds_back(cpu)) {
            return false;
        }
        if (is_tracing()) {
            if (can_generate()) {
                generator_.retire(block, clock().cycle());
                after_generating();
            } else {
                dropped_ += block.count;
            }
            position_ += block.count;
        }
        retired_ += block.count;
        return true;
    }
    void trap(const Trap& trap, Address handler) override {
        tick_first();
        if (is_tracing() && can_generate()) {
            generator_.trap(trap, handler, clock().cycle());
            after_generating();
        }
    }
    void change_context(const Context& context) override {
        tick_first();
        generator_.change_context(context);
        after_generating();
    }

private:
    friend EncoderShell;

    static constexpr Cycle timestamp_spacing{2048};

    std::uint64_t traced() const { return generator_.traced(); }
    ProtocolCounts protocol_counts() const {
        return {"Bytes of packets", syncs_, "Syncs sent", generator_.sync_bytes(), "Bytes of those syncs"};
    }
    static std::uint32_t least_beat() { return 1; }
    bool has_beat() const { return level() != 0; }
    Beat pop_beat() {
        Beat beat = pop_bytes(params_.width / 8);
        beat.id = id_;
        return beat;
    }
    void request_sync() { generator_.request_sync(); }
    bool flush(Cycle cycle) {
        if (is_enabled_ && !is_overflowed()) {
            generator_.flush(cycle);
            after_generating();
            mark_flush();
        }
        return true;
    }
    void recover(Cycle /*cycle*/) {
        if (is_enabled_) {
            generator_.report_overflow();
            generator_.start();
            after_generating();
        }
    }

    void note_sync() override {
        ++syncs_;
        packets().starts.push_back(
            {.offset = fifo().produced(), .traced = traced(), .retired = retired_, .position = position_});
    }
    std::uint64_t timestamp() const override { return timestamps_ != nullptr ? timestamps_->timestamp() : 0; }
    Cycle next_timestamp(Cycle cycle) override { return cycle + timestamp_spacing; }

    bool is_idle() const { return !is_enabled_ && is_empty(); }
    bool is_tracing() const { return is_enabled_ && generator_.in_view(); }
    bool can_generate() {
        if (!is_overflowed() && is_full()) {
            dropped_ += generator_.unreported();
            generator_.stop();
            after_generating();
            begin_overflow();
        }
        return !is_overflowed();
    }

    void set_enabled(bool is_on) {
        if (std::exchange(is_enabled_, is_on) == is_on) {
            return;
        }
        if (is_on) {
            start(registers_[tracer::setup]);
        } else {
            cease_stalling();
            generator_.stop();
            after_generating();
            mark_flush();
        }
    }
    void start(std::uint32_t setup) {
        id_ = TraceId{static_cast<std::uint8_t>(tracer::trace_id.get(setup))};
        if (tracer::stall.is_set(setup)) {
            stall_at(params_.fifo_size / 2, one_cycle);
        }
        generator_.configure({.trace_user = tracer::user.is_set(setup),
                              .trace_kernel = tracer::kernel.is_set(setup),
                              .context_id = tracer::context_ids.is_set(setup),
                              .timestamps = tracer::timestamps.is_set(setup),
                              .sync_period = params_.sync_period});
        generator_.start();
        after_generating();
    }

    SourceParams params_;
    RegisterFile registers_{*this};
    etm4::Generator generator_{packets().bytes, *this};
    const TimestampSource* timestamps_ = nullptr;
    bool is_enabled_ = false;
    TraceId id_{};
    std::uint64_t retired_ = 0;
    std::uint64_t position_ = 0;
    std::uint64_t dropped_ = 0;
    std::uint64_t syncs_ = 0;
};

class SourceDriver final : public os::SourceDriver {
public:
    using os::SourceDriver::SourceDriver;

    bool enable(Processor& cpu, const os::TraceOptions& options, TraceId id) override {
        const bool has_filters = options.filters != nullptr && !options.filters->list.empty();
        if (has_filters || options.autofdo || options.cycle_accurate || options.branch_broadcast ||
            options.return_stack) {
            throw InputError(name(), "has no filters, strobing, cycle counts, branch broadcast or return stack");
        }
        if (std::exchange(is_taken_, true)) {
            return false;
        }
        const bool stalls = machine().driver.etm_stall != os::DriverParams::Stall::Off;
        unlock(cpu);
        write(cpu, tracer::setup,
              tracer::user.when(!options.exclude_user) | tracer::kernel.when(!options.exclude_kernel) |
                  tracer::context_ids.when(options.context_id) | tracer::timestamps.when(options.timestamps) |
                  tracer::stall.when(stalls) | tracer::trace_id.of(raw(id)));
        write(cpu, tracer::run, tracer::enable.when(!options.starts_paused));
        lock(cpu);
        return true;
    }
    void disable(Processor& cpu) override {
        pause(cpu);
        is_taken_ = false;
    }
    void pause(Processor& cpu) override {
        unlock(cpu);
        write(cpu, tracer::run, 0);
        wait_for(cpu, {.name = "idle", .where = tracer::state, .bit = tracer::idle, .complaint = "the FIFO to drain"});
        lock(cpu);
    }
    void resume(Processor& cpu) override {
        unlock(cpu);
        write(cpu, tracer::run, tracer::enable.mask());
        lock(cpu);
    }

    /// A decoder knows only an ETM's registers, so these are those of an ETM that makes the same packets.
    TraceSource describe(const os::TraceOptions& options, TraceId id) const override {
        constexpr Field config_context_ids{6};
        constexpr Field config_timestamps{11};
        constexpr std::uint32_t cortex_a53_idr0 = 0x28000EA1;
        constexpr std::uint32_t cortex_a53_idr1 = 0x4100F403;
        constexpr std::uint32_t cortex_a53_idr2 = 0x488;
        return {.registers = {.trcconfigr = config_context_ids.when(options.context_id) |
                                            config_timestamps.when(options.timestamps),
                              .trctraceidr = raw(id),
                              .trcidr0 = cortex_a53_idr0,
                              .trcidr1 = cortex_a53_idr1,
                              .trcidr2 = cortex_a53_idr2}};
    }
    std::string_view kind() const override { return "tracer"; }

private:
    bool is_taken_ = false;
};

inline constexpr ComponentType source{.name = "own_source",
                                      .meaning = "Traces a CPU in ETMv4 packets",
                                      .role = Role::Source,
                                      .model = model<Source, SourceParams>,
                                      .driver = os::driver<SourceDriver>,
                                      .base = Base::Required,
                                      .outputs = atb_out,
                                      .traces = &aarch64::isa};

}  // namespace own
