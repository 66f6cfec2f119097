#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/frame_packer.hpp"
#include "tracefab/base/bus/sink_pins.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tmc/frame_damage.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab {

/// The parameters of every TMC.
struct TmcParams {
    std::uint32_t width = 32;
    std::uint32_t memory_width = 64;
    std::uint32_t pscr_reset = 0xA;
    bool sync_requests = false;
    std::uint32_t damage_every = 0;
    std::uint32_t seed = 1;

    static constexpr std::uint32_t widest_memory = 256;

    template <class Params>
    static constexpr std::array<Parameter<Params>, 6> common_table() {
        return {parameter<Params, &Params::width>(atb_width("width", "Width of the ATB")),
                parameter<Params, &Params::memory_width>({.name = "memory_width",
                                                          .unit = Unit::Bits,
                                                          .min = 32,
                                                          .max = widest_memory,
                                                          .power_of_two = true,
                                                          .meaning = "Width of the RAM, or of an ETR's AXI port"}),
                parameter<Params, &Params::pscr_reset>(
                    {.name = "pscr_reset",
                     .max = 27,
                     .basis = Basis::Documented,
                     .meaning = "Reset value of PSCR, which Linux never writes: a sync request every 2^n stored bytes, "
                                "or none if 0"}),
                parameter<Params, &Params::sync_requests>(
                    switch_info("sync_requests",
                                "Whether PSCR's sync requests are wired to the sources. Giving a pscr_reset other than "
                                "0 makes this true by default")),
                parameter<Params, &Params::damage_every>(
                    {.name = "damage_every",
                     .max = UINT32_MAX,
                     .meaning = "An injected fault: a bit of data is flipped in one of this many frames, on average; 0 "
                                "for none"}),
                parameter<Params, &Params::seed>({.name = "seed", .max = UINT32_MAX, .meaning = "Chooses those bits"})};
    }
};

/// What ETB, ETF and ETR share: the state machine, formatter, flushes, triggers and buffer pointers.
///
/// On each edge, data first leaves the buffer. Then one beat may enter the formatter, provided that no frame is
/// waiting for room, and the frames that it completes are stored.
class Tmc : public Batched {
public:
    enum class State : std::uint8_t { Disabled, Running, Stopping, Stopped, Draining, Disabling };

    AtbInput in{"in", *this};

    /// Edges on the TRIGIN and FLUSHIN pins.
    void trigger_in() { pins_.trigger.pulse(); }
    void flush_in() { pins_.flush.pulse(); }

    State state() const { return state_; }
    /// Whether it keeps what arrives now, and does not just pass it on.
    bool is_storing() const { return state_ == State::Running && mode_ != tmc::Mode::HardwareFifo; }

    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override;
    std::optional<BufferFill> fill() const override { return BufferFill{level_, buffer_size()}; }
    std::optional<BufferFill> take_highest_fill() override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override { packer_.list_held(held); }
    void list_waits(std::vector<Wait>& waits) const override;

protected:
    /// Who asked for a flush. Requests that wait together are served by one.
    struct FlushCauses {
        bool manual = false;
        bool pin_or_trigger = false;
        bool downstream = false;

        bool any() const { return manual || pin_or_trigger || downstream; }
    };

    /// What only an ETR can differ in.
    struct Variant {
        tmc::Generation generation;
        unsigned address_width;
        bool resumes_on_early_enable;
    };

    Tmc(const sc_core::sc_module_name& name, const TmcParams& params, tmc::Configuration configuration,
        std::uint32_t more_devid, ClockDomain& clock, const Variant& variant = {tmc::Generation::Soc400, 40, false});

    void on_reset(Loss cause) override;

    virtual Address buffer_base() const = 0;
    virtual std::uint64_t buffer_size() const = 0;
    /// The names of the buffer's bytes; null without a ledger.
    virtual Shadow* shadow() const = 0;

    /// On leaving Disabled. Returns where writing starts.
    virtual Address begin_capture() = 0;
    /// On entering Disabling: drops what has not been sent on.
    virtual void abandon_capture() = 0;
    /// On going from Disabling straight back to Running.
    virtual void resume_capture() {}
    /// How many frames fit on an edge, once data has left on it.
    virtual std::uint64_t frames_that_fit(Cycle edge) const = 0;
    /// For the frames that it may store ahead of time from that edge on, as nothing can come of them that it must see
    /// to on its own edge.
    virtual Promise promise(Cycle edge, Cycle until) const = 0;
    /// Whether it may take a beat ahead of time whose frame must wait for room. If so, it calls store_waiting_frames().
    virtual bool lets_frames_wait() const { return false; }
    /// Stores frames that fit, or at least the first. Returns how many. Their names wait in names() until it takes
    /// them.
    virtual std::size_t store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) = 0;
    /// Bytes that were stored but have not reached the buffer.
    virtual std::uint64_t unwritten() const { return 0; }
    /// Bytes that claim() has counted but that have not reached the buffer.
    virtual std::uint64_t unlanded() const { return 0; }
    /// RWP as software reads it, which those bytes have not moved.
    virtual Address written_to() const { return write_pointer_; }
    /// Whether the port that data leaves by has sent all that it is to send.
    virtual bool output_idle() const { return unwritten() == 0; }
    /// Whether it is fetching something that a flush must wait for.
    virtual bool is_fetching() const { return false; }
    /// Why stored bytes cannot leave.
    virtual std::vector<Cause> output_causes() const { return {}; }
    /// Moves a pointer on, by no more than a burst.
    virtual Address after(Address pointer, std::uint64_t bytes) const;
    /// The bytes of the buffer from one pointer on to another.
    virtual std::uint64_t distance(Address from, Address to) const;
    virtual bool uses_watermark() const { return true; }
    virtual void downstream_flush_stored() {}
    virtual void drain() {}

    /// Gets the memory word at RRP ready for peek_word(); may wait. False for a bus error.
    virtual bool fetch_word(Address /*address*/) { return true; }
    virtual void word_consumed() {}
    virtual std::uint32_t peek_word(Address address) const = 0;
    /// Where a part of the fetched word really lies.
    virtual Address location_of(Address word) const { return word; }
    virtual void write_test_word(std::span<const std::uint8_t> word) = 0;

    /// One edge's work, after data has left the buffer.
    void take_in(Cycle cycle);
    /// Takes and stores beats on later edges, as far as it has room for them all. Returns whether it took any.
    bool take_ahead(Cycle first, Cycle last);
    bool draws_batches() const final { return true; }
    /// The next edge on which take_in() has work, unless data leaves the buffer before.
    Cycle next_to_take_in() const;
    bool has_waiting_frame() const { return packer_.has_frame(); }
    /// Data has left the buffer on an edge ahead of time.
    void store_waiting_frames(Cycle edge) {
        takes_from_ = edge;
        store_frames();
    }
    /// No frame is stored and no beat taken before this edge, on which a wait for room last ended ahead of time.
    Cycle takes_from() const { return takes_from_; }
    /// Of the bytes that have entered the formatter, and that the buffer has not taken over.
    NameQueue& names() { return packer_.names(); }

    /// Moves RWP over bytes that are about to be written, and returns why what lies there is lost.
    Loss claim(std::uint64_t bytes) {
        const Loss overwritten = claim_unnoted(bytes);
        note_level(state_ != State::Disabled ? level_ : 0);
        return overwritten;
    }
    /// The same for a buffer that works out its levels later.
    Loss claim_unnoted(std::uint64_t bytes);
    void note_level(std::uint64_t level) {
        latched_level_ = std::max(latched_level_, level);
        peak_level_ = std::max(peak_level_, level);
        highest_level_ = std::max(highest_level_, level);
    }
    bool is_overwriting() const { return wrapped_; }
    /// Takes RWP back to `address`, over claimed bytes that will never be written.
    void unclaim(Address address, std::uint64_t bytes);
    /// Moves RWP to a page that does not follow on.
    void jump_to(Address address);
    /// Moves RRP over bytes that have been read.
    void release(std::uint64_t bytes);
    /// How many bytes may be claimed: any number in circular mode.
    std::uint64_t room() const;
    /// The distance from a pointer to the end of the buffer, where it wraps.
    std::uint64_t bytes_to_end(Address pointer) const { return (buffer_base() + buffer_size()) - pointer; }
    Address aligned(Address address) const { return Address{align_down(raw(address), alignment())}; }
    std::uint64_t alignment() const { return std::max<std::uint64_t>(frame_size, memory_word_); }

    void request_downstream_flush() { flush_waiting_.downstream = true; }
    /// Whether a flush or a stop waits for stored bytes to be written.
    bool must_empty() const { return flush_to_ || state_ != State::Running; }
    Duty finishing_flush() const { return {this, "finish a flush"}; }
    void enter_draining() { state_ = State::Draining; }
    /// Makes the input be dropped until the next enable.
    void raise_memory_error();
    void add_high_pointer_registers();
    /// Adds a register that may be written only in the Disabled state.
    RegisterFile::Hooks& add_setting(const Register& setting);
    /// Reports a misuse unless `value` is a multiple of `unit`.
    void check_alignment(const Register& where, std::uint64_t value, std::uint64_t unit) const;
    /// The bits of RRPHI, RWPHI and DBAHI.
    Field address_high() const { return {0, variant_.address_width - 32}; }
    bool is_soc600() const { return variant_.generation == tmc::Generation::Soc600; }
    bool is_capturing() const { return state_ == State::Running && !memory_error_; }
    bool has_memory_error() const { return memory_error_; }

    void add_integration_register(const IntegrationRegister& one) { integration_.add(one); }
    RegisterFile& file() { return registers_; }
    const RegisterFile& file() const { return registers_; }
    tmc::Mode mode() const { return mode_; }
    Address read_pointer() const { return read_pointer_; }
    Address write_pointer() const { return write_pointer_; }
    std::uint64_t level() const { return level_; }
    std::uint32_t memory_word() const { return memory_word_; }

private:
    void follow_enable();
    void start();
    void check_last_reading();
    void disable_early();
    void enable_early();
    void restore_level();
    void stop();
    [[gnu::noinline]] void sample_pins();
    void accept(const Beats& beats);
    [[gnu::noinline]] void store_frames();
    [[gnu::noinline]] void advance_flush();
    void on_sources_flushed();
    [[gnu::noinline]] void finish_flush();
    [[gnu::noinline]] void advance_state();
    void become_ready(State state);
    void note_trigger();
    void on_trigger_event();
    [[gnu::noinline]] void embed_trigger(Field condition);
    bool control(Field bit) const { return bit.is_set(registers_[tmc::ffcr]); }
    bool is_ready() const { return state_ == State::Disabled || state_ == State::Stopped; }
    bool stalls_input() const { return is_capturing() ? packer_.has_frame() : stalls_on_stop_ && is_stopped(); }
    bool is_stopped() const { return state_ == State::Stopping || state_ == State::Stopped; }
    /// In bytes, or zero.
    std::uint64_t sync_period() const;
    unsigned frames_per_word() const { return static_cast<unsigned>(alignment() / frame_size); }

    void add_registers(const TmcParams& params);
    void add_pointer_registers();
    std::uint32_t status() const;
    bool formatter_is_stopped() const;
    void on_control_write(std::uint32_t value);
    bool has_word_to_read() const;
    void pop_word();
    void note_pointer_read();
    void push_test_word(std::uint32_t value);
    bool has_wrapped() const { return wrapped_ && restored_ + stored_ - unwritten() >= buffer_size(); }
    Address oldest() const;
    void set_read_pointer(Address address);
    Address confined(Address address) const;
    Address from_words(std::uint32_t high, std::uint32_t low) const;

    tmc::Configuration configuration_;
    Variant variant_;
    std::uint32_t memory_word_;
    bool requests_syncs_;
    RegisterFile registers_{*this};
    SinkPins pins_{*this, registers_};
    AtbIntegration integration_{*this, registers_, integration::of_sink};

    State state_ = State::Disabled;
    tmc::Mode mode_ = tmc::Mode::Circular;
    bool formatted_ = true;
    bool stalls_on_stop_ = false;
    bool memory_error_ = false;
    FramePacker packer_;
    FrameDamage damage_;
    Unrest unrest_{scheduler()};
    Cycle takes_from_;
    std::uint64_t stored_ = 0;                ///< Bytes since the last enable.
    std::uint64_t stored_before_packer_ = 0;  ///< Those from before the formatter last restarted.
    std::uint64_t restored_ = 0;              ///< What the buffer held at that enable.

    Address read_pointer_{};
    Address write_pointer_{};
    Address first_pointer_{};  ///< RRP before the first wrap, which it stays until the wrapping burst has landed.
    std::uint64_t level_ = 0;
    std::uint64_t latched_level_ = 0;
    bool wrapped_ = false;
    std::uint32_t read_in_word_ = 0;
    std::vector<std::uint8_t> test_word_;

    std::uint64_t unread_ = 0;        ///< Bytes of trace stored since software last read RWP or RRD.
    bool has_hasty_reading_ = false;  ///< RWP was last read while trace was still on its way.

    FlushCauses flush_waiting_;
    FlushCauses flush_running_;
    std::optional<std::uint64_t> flush_to_;  ///< Once the sources have answered: how much must be written.
    std::uint64_t flushed_to_ = 0;           ///< What had been stored when the last flush ended.
    bool triggered_ = false;
    std::optional<std::uint64_t> trigger_event_at_;

    std::uint64_t total_frames_ = 0;
    std::uint64_t peak_level_ = 0;
    std::uint64_t highest_level_ = 0;  ///< Since a probe last asked.
    std::uint64_t wraps_ = 0;
    std::uint64_t flushes_ = 0;
};

}  // namespace tracefab
