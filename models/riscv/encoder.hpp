#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/riscv/encoder_fifo.hpp"
#include "tracefab/riscv/encoder_params.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/riscv/etrace_generator.hpp"
#include "tracefab/riscv/ntrace_generator.hpp"

namespace tracefab {

/// A RISC-V trace encoder for N-Trace and E-Trace. It runs on its hart's clock, and is programmed only through its
/// registers.
///
/// On each edge a beat may leave the FIFO, and then the messages of whatever retires enter it. Those that fill it may
/// stick out. While it is full the hart stalls, or else the next message is dropped.
class RvEncoder final : public Component, public TraceEncoder, private riscv::Timebase {
public:
    RvEncoder(const sc_core::sc_module_name& name, const RvEncoderParams& params, ClockDomain& clock);

    /// Beats have ID 0, and each holds bytes of one message.
    AtbOutput out{"out", *this};

    const RvEncoderParams& params() const { return params_; }
    void set_timestamp_source(const TimestampSource& source) override;

    bool retire(const Block& block, Clocked& cpu) override;
    void trap(const Trap& trap, Address handler) override;
    void change_context(const Context& context) override;
    std::size_t accept_plan(std::span<const PlannedBlock> plan, Planner& cpu) override;
    void conclude_plan() override;
    Cycle begin_silence(Skipper& cpu) override;
    void skip(std::uint64_t instructions) override;

    EncoderId encoder() const override { return encoder_; }
    std::uint64_t traced_instructions() const override { return progress().traced; }
    std::uint64_t dropped_instructions() const override { return progress().dropped; }
    std::uint64_t overflows() const override { return overflows_; }
    std::uint64_t position() const override { return progress().position(); }

    void attach(Ledger& ledger) override;
    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override;
    std::optional<BufferFill> fill() const override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;

private:
    using AnyGenerator = std::variant<ntrace::Generator, etrace::Generator>;

    struct Checkpoint {
        AnyGenerator generator;
        riscv::MessageFifo::Extent extent;
    };

    Cycle tick(Cycle cycle) override;
    std::uint64_t timestamp(Cycle cycle) const override;

    void add_registers();
    void write_control(std::uint32_t written);
    std::uint32_t legal_control(std::uint32_t value) const;
    std::uint32_t read_features() const;
    bool is_empty() const;
    riscv::Generator::Settings sample_settings() const;
    void start();
    void stop();

    /// As of the present edge.
    const riscv::Generator::Progress& progress() const;
    bool is_losing() const { return generator_->progress().lost; }
    template <class Event>
    void generate(const Event& event);
    void after_generating();
    void admit_before(Cycle cycle);
    /// Tells the ledger, if the last message before a stop has been made.
    void note_end_of_trace();
    void save();
    void restore();
    void end_plan(Cycle last_edge);
    [[gnu::noinline]] void answer_requests(Cycle cycle);
    [[gnu::noinline]] void tick_fifo(Cycle cycle);
    void send_beat();
    Cycle next_tick(Cycle cycle);
    bool is_stalling() const { return stall_until_ == Cycle::never(); }
    void end_stall();

    RvEncoderParams params_;
    RegisterFile registers_{*this};
    const TimestampSource* timestamps_ = nullptr;
    bool has_forecast_ = true;
    EncoderId encoder_ = no_encoder;

    riscv::MessageFifo fifo_{params_.fifo_size};
    AnyGenerator generators_{ntrace::Generator({}, fifo_.output(), *this)};
    riscv::Generator* generator_ = &std::get<ntrace::Generator>(generators_);  ///< Whichever is in use.
    Checkpoint checkpoint_{generators_, {}};
    std::span<const PlannedBlock> plan_;
    Planner* planner_ = nullptr;
    bool forecasting_ = false;
    Skipper* skipper_ = nullptr;

    std::uint32_t control_ = 0;  ///< trTeControl before the write in progress.
    bool tracing_ = false;
    bool sees_user_ = false;
    bool sees_kernel_ = false;
    bool may_plan_ = true;
    bool may_stall_ = false;
    bool stalled_or_overflowed_ = false;
    std::optional<std::uint64_t> flush_to_;
    Cycle stall_until_;
    Clocked* stalled_cpu_ = nullptr;

    std::uint64_t overflows_ = 0;
    std::uint32_t peak_level_ = 0;
};

}  // namespace tracefab
