#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "tracefab/base/encoder_shell.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/etm4/external_pins.hpp"
#include "tracefab/etm4/generator.hpp"
#include "tracefab/etm4/view.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

struct Etm4Params {
    enum class Core : std::uint8_t { CortexA53, CortexA57, CortexA72, CortexA55, CortexA76, NeoverseN1 };
    enum class PowerRequest : std::uint8_t { Honoured, Ignored };

    Core core = Core::CortexA53;
    std::uint32_t width = 32;
    std::uint32_t fifo_size = 128;
    Cycle stall_latency{4};
    Cycle timestamp_spacing{2048};
    std::uint32_t speculation_depth = 0;
    std::uint32_t seed = 1;
    PowerRequest power_request = PowerRequest::Honoured;
    bool erratum_852071 = false;
    bool erratum_853172 = false;
    bool erratum_1185472 = false;
    // What firmware tells the driver.
    bool loses_context = false;
    bool skip_power_up = false;

    static ParameterTable<Etm4Params> table();

    const ArchitectureLevel& level() const;
    bool can_stall() const;
};

namespace etm4 {

/// TRCIDR0 to TRCIDR7.
using Features = std::array<std::uint32_t, idr.count>;

/// What sets one trace unit apart from another.
struct Design {
    Features features{};
    bool opens_with_address = false;
    bool source_addresses = false;
};

}  // namespace etm4

/// An ETMv4 trace unit. It runs on its CPU's clock, and is programmed only through its registers.
///
/// The FIFO overflows when something retires while it is full; until then, the generator holds the packets that do not
/// yet fit.
class Etm4 : public EncoderShell<Etm4, etm4::Generator>, private etm4::Generator::Host {
public:
    Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock);

    void set_timestamp_source(const TimestampSource& source) override;
    /// The low word of the core's MPIDR.
    void set_affinity(std::uint32_t mpidr);
    /// Call it before the simulation starts.
    void set_kernel_level(KernelLevel level) { kernel_level_ = level; }
    etm4::ExternalPins& external_pins() { return pins_; }

    /// Whether TRCPDCR keeps it powered while its core sleeps.
    bool holds_power() const;
    /// Called when software has written that register.
    std::function<void()> on_power_request;

    bool retire(const Block& block, Clocked& cpu) override;
    void trap(const Trap& trap, Address handler) override;
    void change_context(const Context& context) override;
    void pass_unknown_code() override;
    void note_pacing(bool is_timed) override;
    Planned accept_plan(const Plan& plan, Planner& cpu) override;
    Cycle begin_silence(Skipper& cpu) override;
    void skip(std::uint64_t instructions) override;

    bool is_enabled() const override { return enabled_; }
    bool may_trace() const final { return enabled_ && generator_.allowance().has_any_level(); }
    std::uint64_t dropped_instructions() const override { return dropped_; }
    std::uint64_t position() const override { return unhidden() - filtered_; }
    std::shared_ptr<const HiddenLog> hidden() const override { return hidden_; }
    /// The instructions that have retired, less those. Ask it only while the CPU is not running.
    std::uint64_t unhidden() const { return retired_ - hidden_->total(); }

    RegisterFile* registers() override { return &registers_; }

protected:
    /// With only the registers that an ETE has too.
    Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock, const etm4::Design& design);

    /// Adds a register that software may change only while the unit is idle.
    void add_setting(const Register& setting);
    /// `model` is the bit of TRCOSLSR that says whose lock it is.
    void add_os_lock(const Register& access, Field model);
    KernelLevel kernel_level() const { return kernel_level_; }
    void allow(const etm4::Generator::Allowance& allowance);
    void on_reset(Loss cause) override;

private:
    friend EncoderShell;

    std::uint64_t traced() const { return generator_.traced(); }
    ProtocolCounts protocol_counts() const;
    Planned encode_ahead(const Plan& plan, Arrivals& arrivals) { return generator_.encode_ahead(plan, arrivals); }
    TraceId trace_id() const { return id_; }
    void count_planned(std::uint64_t instructions) { retired_ += instructions; }
    std::uint32_t least_beat() const { return params_.width / 8; }
    bool has_beat() const;
    Beat pop_beat();
    bool owes_beat_by(std::uint64_t offset) const { return trigger_after_ && *trigger_after_ <= offset; }
    void request_sync() { generator_.request_sync(); }
    bool flush(Cycle cycle);
    bool acknowledges_early() const { return params_.erratum_853172; }
    void recover(Cycle cycle);
    void begin_edge(Cycle cycle);
    Cycle next_own_edge() const {
        return pins_.is_busy() ? next_cycle() : has_events() ? view_.next_event_known() : asleep;
    }

    void note_sync() override;
    std::uint64_t timestamp() const override { return timestamps_ != nullptr ? timestamps_->timestamp() : 0; }
    Cycle next_timestamp(Cycle cycle) override;
    bool answers_ahead() const override { return has_forecast_ && !has_view(); }
    std::uint64_t timestamp_on(Cycle cycle) const override;

    void add_registers();
    std::uint32_t with_present_state(const Register& array, unsigned number) const;
    void add_page_registers();
    void add_power_registers();
    bool is_idle() const { return !enabled_ && level() == 0 && !trigger_after_; }
    void follow_enable();
    void enable();
    void disable();
    etm4::Generator::Settings sample_settings() const;

    void take(const Block& block, Cycle cycle);
    [[gnu::noinline]] void take_through_view(const Block& block, Cycle cycle);
    /// If the FIFO is full, it overflows only for something that `is_wanted`.
    bool can_generate(bool is_wanted);
    void hide(std::uint64_t instructions);
    /// Whether software has asked, or believes that it has asked, for trace of other levels than the present one alone.
    bool excludes_level() const;
    void follow_context();
    void follow_view();
    bool has_view() const { return enabled_ && !view_.is_plain(); }
    bool has_events() const { return enabled_ && view_.has_events(); }

    Etm4Params params_;
    etm4::Design design_;
    KernelLevel kernel_level_ = KernelLevel::El1;
    RegisterFile registers_{*this};
    AtbIntegration integration_{*this, registers_, {}};
    const TimestampSource* timestamps_ = nullptr;
    bool has_forecast_ = true;

    etm4::Generator generator_{packets().bytes, *this};
    etm4::View view_;
    etm4::ExternalPins pins_{*this};
    etm4::RetireTimes times_;
    std::shared_ptr<HiddenLog> hidden_ = std::make_shared<HiddenLog>();

    bool enabled_ = false;
    TraceId id_{};
    bool broadcasts_ = false;
    std::uint32_t event_control_ = 0;
    std::optional<std::uint64_t> trigger_after_;  ///< A trigger waits until this many bytes have been sent.

    std::uint64_t retired_ = 0;
    std::uint64_t filtered_ = 0;  ///< By their exception level.
    std::uint64_t dropped_ = 0;
    std::uint64_t prohibited_at_ = 0;           ///< The position that its trace had reached.
    etm4::Generator::Allowance lapsed_levels_;  ///< Those that it traced before the lapse that is open.
    bool has_lost_power_ = true;                ///< Since TRCPDSR was last read.
};

extern template class EncoderShell<Etm4, etm4::Generator>;

}  // namespace tracefab
