#pragma once

#include <cstdint>
#include <variant>

#include "tracefab/base/encoder_shell.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/riscv/encoder_params.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/riscv/etrace_generator.hpp"
#include "tracefab/riscv/ntrace_generator.hpp"

namespace tracefab {

using AnyRvGenerator = std::variant<ntrace::Generator, etrace::Generator>;

/// A RISC-V trace encoder for N-Trace and E-Trace. It runs on its hart's clock, and is programmed only through its
/// registers.
///
/// The messages that fill the FIFO may stick out. While it is full the hart stalls, or else the next message is
/// dropped. Beats have ID 0, and each holds bytes of one message.
class RvEncoder final : public EncoderShell<RvEncoder, AnyRvGenerator>, private riscv::Timebase {
public:
    RvEncoder(const sc_core::sc_module_name& name, const RvEncoderParams& params, ClockDomain& clock);

    const RvEncoderParams& params() const { return params_; }
    void set_timestamp_source(const TimestampSource& source) override;

    bool retire(const Block& block, Clocked& cpu) override;
    void trap(const Trap& trap, Address handler) override;
    void change_context(const Context& context) override;
    void pass_unknown_code() override;
    Planned accept_plan(const Plan& plan, Planner& cpu) override;
    Cycle begin_silence(Skipper& cpu) override;
    void skip(std::uint64_t instructions) override;

    bool is_enabled() const override { return tracing_; }
    std::uint64_t dropped_instructions() const override { return generator_->progress().dropped; }
    std::uint64_t position() const override;

    RegisterFile* registers() override { return &registers_; }

private:
    friend EncoderShell;

    std::uint64_t traced() const { return generator_->progress().traced; }
    ProtocolCounts protocol_counts() const;
    Planned encode_ahead(const Plan& plan, Arrivals& arrivals);
    static constexpr bool sends_messages = true;
    std::uint32_t message_beat() const { return params_.width / 8; }
    static std::uint32_t least_beat() { return 1; }
    bool has_beat() const { return level() != 0; }
    Beat pop_beat() { return pop_message(message_beat()); }
    void request_sync() { generator_->request_sync(); }
    bool flush(Cycle cycle);
    void recover(Cycle cycle);

    std::uint64_t timestamp(Cycle cycle) const override;

    void add_registers();
    std::uint32_t read_control() const;
    void write_control(std::uint32_t written);
    std::uint32_t legal_control(std::uint32_t value) const;
    std::uint32_t read_features() const;
    riscv::Generator::Settings sample_settings() const;
    void start();
    void stop();
    void on_reset(Loss cause) override;

    template <class Event>
    void generate(const Event& event);
    /// Tells the ledger, if the last message before a stop has been made.
    void note_end_of_trace();
    std::uint64_t mishaps() const { return stalls() + overflows(); }

    RvEncoderParams params_;
    RegisterFile registers_{*this};
    const TimestampSource* timestamps_ = nullptr;
    bool has_forecast_ = true;

    AnyRvGenerator generators_{ntrace::Generator({}, packets(), *this)};
    riscv::Generator* generator_ = &std::get<ntrace::Generator>(generators_);  ///< Whichever is in use.

    std::uint32_t control_ = 0;  ///< trTeControl before the write in progress.
    bool tracing_ = false;
    bool sees_user_ = false;
    bool sees_kernel_ = false;
    bool knows_times_ahead_ = true;
    std::uint64_t cleared_mishaps_ = 0;  ///< Those that trTeInstStallOrOverflow no longer shows.
};

extern template class EncoderShell<RvEncoder, AnyRvGenerator>;

}  // namespace tracefab
