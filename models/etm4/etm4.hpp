#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/ledger/hidden_log.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/etm4/lookahead.hpp"
#include "tracefab/etm4/view.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

struct Etm4Params {
    enum class Core : std::uint8_t { CortexA53, CortexA57, CortexA72, CortexA55, CortexA76, NeoverseN1 };

    Core core = Core::CortexA53;
    std::uint32_t width = 32;
    std::uint32_t fifo_size = 128;
    Cycle stall_latency{4};
    Cycle timestamp_spacing{2048};

    static ParameterTable<Etm4Params> table();

    const ArchitectureLevel& level() const;
    bool can_stall() const;
};

/// An ETMv4 trace unit. It runs on its CPU's clock, and is programmed only through its registers.
///
/// On each edge a beat may leave the FIFO, and then the packets of whatever retires enter it. The FIFO overflows when
/// something retires while it is full; until then, the generator holds the packets that do not yet fit.
class Etm4 final : public Component, public TraceEncoder, private etm4::Generator::Host {
public:
    Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock);

    AtbOutput out{"out", *this};

    void set_timestamp_source(const TimestampSource& source) override { timestamps_ = &source; }
    /// The low word of the core's MPIDR.
    void set_affinity(std::uint32_t mpidr);

    /// For a CPU that cannot be stalled: TRCSTALLCTLR then has no effect.
    void forbid_stalls() { can_stall_ = false; }

    bool retire(const Block& block, Clocked& cpu) override;
    void trap(const Trap& trap, Address handler) override;
    void change_context(const Context& context) override;
    std::size_t accept_plan(std::span<const PlannedBlock> plan, Planner& cpu) override;
    void conclude_plan() override;
    Cycle begin_silence(Skipper& cpu) override;
    void skip(std::uint64_t instructions) override;

    EncoderId encoder() const override { return encoder_; }
    std::uint64_t traced_instructions() const override;
    std::uint64_t dropped_instructions() const override { return dropped_; }
    std::uint64_t overflows() const override { return overflows_; }
    std::uint64_t position() const override { return unhidden() - filtered_; }
    /// What the resource logic kept out of view. It outlives the ETM, for those who check the trace.
    std::shared_ptr<const HiddenLog> hidden() const { return hidden_; }
    /// The instructions that have retired, less those. Ask it only while the CPU is not running.
    std::uint64_t unhidden() const { return retired_ - hidden_->total(); }

    void attach(Ledger& ledger) override;
    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override;
    std::optional<BufferFill> fill() const override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;

private:
    Cycle tick(Cycle cycle) override;

    void note_sync() override;
    std::uint64_t timestamp() const override { return timestamps_ != nullptr ? timestamps_->timestamp() : 0; }
    Cycle next_timestamp(Cycle cycle) override;

    void add_registers();
    std::uint32_t with_present_state(const Register& array, unsigned number) const;
    void add_identity();
    void follow_enable();
    void enable();
    void disable();
    etm4::Generator::Settings sample_settings() const;

    void take(const Block& block, Cycle cycle);
    [[gnu::noinline]] void take_through_view(const Block& block, Cycle cycle);
    void hide(std::uint64_t instructions);
    void follow_context();
    void follow_view();
    void end_silence();
    bool has_view() const { return enabled_ && !view_.is_plain(); }
    bool may_stall() const { return stall_from_ != Cycle::never() && stall_until_ >= clock().cycle(); }

    /// Leaves out what has been encoded ahead of its time.
    std::uint32_t level() const { return static_cast<std::uint32_t>(recorded_ - fifo_.sent()); }
    /// From this level on, what a block does depends on how fast the FIFO drains.
    std::uint32_t critical_level() const { return stall_level_.value_or(params_.fifo_size); }
    Cycle tick_within_plan(Cycle cycle);
    Cycle next_tick_within_plan(Cycle cycle) const;
    void end_plan(Cycle last_edge);
    [[gnu::noinline]] Cycle tick_fifo(Cycle cycle);
    void begin_flush(Cycle cycle);
    bool has_beat() const;
    void send_beat();
    void send_trigger();
    /// If the FIFO is full, it overflows only for something that `is_wanted`.
    bool can_generate(bool is_wanted);
    void overflow();
    void after_generating();
    void record_output() { record(fifo_.produced()); }
    void record(std::uint64_t produced);
    bool is_stalling() const { return stall_until_ == Cycle::never(); }
    void end_stall();

    Etm4Params params_;
    RegisterFile registers_{*this};
    AtbIntegration integration_{*this, registers_, {}};
    const TimestampSource* timestamps_ = nullptr;
    EncoderId encoder_ = no_encoder;

    PacketFifo fifo_;
    etm4::Generator generator_{fifo_, *this};
    etm4::Lookahead lookahead_{generator_, fifo_};
    Planner* planner_ = nullptr;
    Skipper* skipper_ = nullptr;
    etm4::View view_;
    etm4::RetireTimes times_;
    std::shared_ptr<HiddenLog> hidden_ = std::make_shared<HiddenLog>();

    bool enabled_ = false;
    bool overflowed_ = false;
    TraceId id_{};
    bool broadcasts_ = false;
    std::uint32_t event_control_ = 0;
    std::optional<std::uint64_t> trigger_after_;  ///< A trigger waits until this many bytes have been sent.
    std::optional<std::uint64_t> flush_to_;

    bool can_stall_ = true;
    std::optional<std::uint32_t> stall_level_;
    Cycle stall_from_ = Cycle::never();
    Cycle stall_until_;
    Clocked* stalled_cpu_ = nullptr;

    std::uint64_t recorded_ = 0;
    std::uint64_t retired_ = 0;
    std::uint64_t filtered_ = 0;  ///< By their exception level.
    std::uint64_t dropped_ = 0;
    std::uint64_t overflows_ = 0;
    std::uint64_t syncs_ = 0;
    std::uint32_t peak_level_ = 0;
};

}  // namespace tracefab
