#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/frame_packer.hpp"
#include "tracefab/base/bus/sink_pins.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tmc/etb10_registers.hpp"

namespace tracefab {

struct Etb10Params {
    std::uint64_t size = 8 * kibibyte;
    std::uint32_t width = 32;

    static ParameterTable<Etb10Params> table();
};

/// The Embedded Trace Buffer from before the TMC: a circular RAM whose pointers software alone manages.
///
/// On each edge one beat may enter the formatter, and the frames that it completes are stored. It never stalls its
/// input.
class Etb10 final : public Batched {
public:
    Etb10(const sc_core::sc_module_name& name, const Etb10Params& params, ClockDomain& clock);

    AtbInput in{"in", *this};

    /// Edges on the TRIGIN and FLUSHIN pins.
    void trigger_in() { pins_.trigger.pulse(); }
    void flush_in() { pins_.flush.pulse(); }

    RegisterFile* registers() override { return &registers_; }
    void attach(Ledger& ledger) override;
    std::string_view state_name() const override { return is_stopped() ? "stopped" : "running"; }
    std::optional<BufferFill> fill() const override {
        return BufferFill{std::min<std::uint64_t>(words_stored_, depth()) * etb10::word_size,
                          std::uint64_t{depth()} * etb10::word_size};
    }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override { packer_.list_held(held); }
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// A manual flush shows in FFCR, and serves any other request that waits with it.
    enum class Flush : std::uint8_t { None, Automatic, Manual };

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    bool draws_batches() const override { return true; }
    Cycle next_edge() const;
    void on_reset(Loss cause) override;
    /// For the beats that it may take ahead of time, since nothing can come of them that needs its own edge.
    std::int32_t credit() const;
    void sample_pins();
    void accept(const Beats& beats);
    void store_frames();
    void write_words(std::span<const std::uint8_t> bytes);
    void advance_flush();
    void on_trigger_event();
    void embed_trigger(Field condition);
    void request_flush(Flush kind) { flush_waiting_ = std::max(flush_waiting_, kind); }
    void start();
    void stop();

    void add_registers();
    void add_word_count(const Register& which, std::uint32_t& count);
    void follow_enable();
    void pop_word();
    void push_word(std::uint32_t value);
    bool control(Field bit) const { return bit.is_set(registers_[etb10::ffcr]); }
    bool is_stopped() const { return !capturing_ && packer_.empty(); }
    bool is_readable() const { return is_stopped() && !registers_.access_is_locked_out(); }
    bool is_flushing_manually() const { return flush_waiting_ == Flush::Manual || flush_running_ == Flush::Manual; }
    std::uint32_t depth() const { return static_cast<std::uint32_t>(ram_.size()); }
    static Address address_of(std::uint32_t word) { return Address{std::uint64_t{word} * etb10::word_size}; }

    RegisterFile registers_{*this};
    SinkPins pins_{*this, registers_};
    AtbIntegration integration_{*this, registers_, integration::of_sink};
    std::vector<std::uint32_t> ram_;
    Shadow* shadow_ = nullptr;
    std::uint32_t read_pointer_ = 0;
    std::uint32_t write_pointer_ = 0;
    std::uint32_t trigger_delay_ = 0;

    bool enabled_ = false;
    bool capturing_ = false;
    bool formatted_ = true;
    bool full_ = false;
    FramePacker packer_;
    FrameNames frame_names_;
    std::uint64_t words_stored_ = 0;  ///< Since the last enable.

    Flush flush_waiting_ = Flush::None;
    Flush flush_running_ = Flush::None;
    std::optional<std::uint64_t> trigger_event_at_;  ///< In words stored. Set from the trigger on.
    bool acquisition_complete_ = false;

    std::uint64_t total_frames_ = 0;
    std::uint64_t peak_words_ = 0;
    std::uint64_t wraps_ = 0;
    std::uint64_t flushes_ = 0;
};

}  // namespace tracefab
