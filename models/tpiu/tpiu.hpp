#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>

#include "tracefab/base/bus/frame_packer.hpp"
#include "tracefab/base/bus/sink_pins.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tpiu/tpiu_params.hpp"
#include "tracefab/tpiu/tpiu_registers.hpp"
#include "tracefab/tpiu/trace_port.hpp"

namespace tracefab {

/// The trace port interface unit: formats an ATB and sends it off the chip through pins with their own clock.
class Tpiu final : public Batched {
public:
    /// The port sends one word on each edge of `port_clock`, which is TRACECLKIN.
    Tpiu(const sc_core::sc_module_name& name, const TpiuParams& params, ClockDomain& atb_clock,
         ClockDomain& port_clock);

    AtbInput in{"in", *this};
    /// The probe: it is given the bit stream of the pins, low bit first, as bytes. It may be left empty.
    std::function<void(std::span<const std::uint8_t>)> on_pins;
    /// If set, it is also given each formatted frame, and must tell the ledger what becomes of the bytes that it names.
    std::function<void(std::span<const std::uint8_t>, const FrameNames&)> on_frame;

    /// Pulse the TRIGIN and FLUSHIN pins.
    void trigger_in() { pins_.trigger.pulse(); }
    void flush_in() { pins_.flush.pulse(); }

    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    enum class State : std::uint8_t {
        Running,
        Emptying,  ///< The formatter's last frames are entering the FIFO.
        Draining,  ///< They are leaving the pins.
        Stopped,
    };
    /// In the order in which they are served.
    enum class FlushCause : std::uint8_t { Pin, Trigger, Manual };

    void add_port_registers(const TpiuParams& params);
    void add_formatter_registers();
    void on_reset(Loss cause) override;
    bool asks_for(Field ffcr_bit) const { return ffcr_bit.is_set(registers_[tpiu::ffcr]); }
    void write_control(std::uint32_t written);
    void start();
    void stop();

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    bool draws_batches() const override { return state_ == State::Stopped; }
    Cycle next_edge() const;
    bool takes_beats() const { return state_ != State::Running || !packer_.has_frame(); }
    void take_beat();
    /// What it does with trace unless it is running. Returns whether there was any.
    bool discard(Cycle first, Cycle last);
    bool has_item_for_port() const;
    void feed_port();
    void serve_flushes();
    void start_trigger_counter();
    void count_frame_towards_trigger();
    void trigger_event();
    void mark_trigger();
    void leave_pins(std::span<const std::uint8_t> bytes, std::uint8_t payload);

    TracePort port_;
    RegisterFile registers_{*this};
    SinkPins pins_{*this, registers_};
    AtbIntegration integration_{*this, registers_, integration::of_sink};
    FramePacker packer_;
    FrameNames frame_names_;
    NameQueue names_in_port_;
    FrameNames leaving_names_;

    State state_ = State::Running;
    PortMode mode_ = PortMode::Bypass;
    bool port_knows_mode_ = true;
    bool took_data_ = false;
    bool restart_asked_ = false;

    std::bitset<raw(FlushCause::Manual) + 1> flushes_asked_;
    std::optional<FlushCause> flushing_;
    std::uint64_t words_to_trigger_ = 0;  ///< 0 unless the trigger counter is running.
    bool triggered_ = false;

    std::uint64_t triggers_ = 0;
    std::uint64_t discarded_bytes_ = 0;
};

}  // namespace tracefab
