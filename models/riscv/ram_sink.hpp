#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/bus/burst_writer.hpp"
#include "tracefab/base/bus/link_fifo.hpp"
#include "tracefab/riscv/link_control.hpp"
#include "tracefab/riscv/ram_sink_registers.hpp"

namespace tracefab {

struct RvRamSinkParams {
    enum class Padding : std::uint8_t { Inferred, NTrace, ETrace };

    unsigned width = 64;
    std::uint32_t sram_size = 16 * kibibyte;
    bool system_memory = true;
    unsigned memory_width = 64;
    std::uint32_t fifo_size = 256;
    std::uint32_t burst_size = 128;
    unsigned outstanding_writes = 8;
    Padding padding = Padding::Inferred;
    bool stall_on_wrap = false;

    static ParameterTable<RvRamSinkParams> table();
};

/// Stores RISC-V trace as bare bytes in a circular buffer, in its own SRAM or in system memory.
///
/// On each edge one beat may enter the FIFO. Then a unit of 16 bytes may leave it for SRAM, or a burst for memory.
class RvRamSink final : public RvControlled {
public:
    RvRamSink(const sc_core::sc_module_name& name, const RvRamSinkParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    /// Left unbound, the sink has no system memory mode.
    AxiInitiator axi{"axi", *this};

    void attach(Ledger& ledger) override;
    std::optional<BufferFill> fill() const override {
        const Address reached = wrapped_ ? window_.end : std::max(write_pointer_, window_.start);
        return BufferFill{reached - window_.start, window_.end - window_.start};
    }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// The buffer of a capture, as it was programmed when that began.
    struct Window {
        bool in_memory = false;
        Address start{};
        Address end{};
    };

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    bool draws_batches() const override { return true; }
    Cycle next_edge() const;
    /// The same, but for its input.
    Cycle next_edge_on_bus() const;
    /// Whether nothing can stop the capture but the write that ends the buffer.
    bool is_steady() const;
    /// Whether the next write can start on this later edge, with nothing to come of it that needs a tick.
    bool can_write_ahead(Cycle edge);
    bool drops_beats() const { return !is_open() || gate_.drops_rest(); }
    bool has_room_for(std::uint32_t bytes) const { return fifo_.size() + bytes <= fifo_.capacity(); }
    Cycle response_due() const { return std::max(writer_.response_due(), responded_at_ + one_cycle); }
    void take_beat(Cycle cycle);
    [[gnu::noinline]] void finish_flush(Cycle cycle);
    void move_out(Cycle cycle);
    [[gnu::noinline]] void take_response(Cycle edge);
    void keep(const Beats& beats);
    bool has_write() const { return fifo_.size() >= write_size_ || (!is_open() && !fifo_.empty()); }
    [[gnu::noinline]] void start_write();
    void store_in_sram(Address address, Loss overwritten);
    /// Removes whole units from the FIFO, and gives `names` theirs.
    void pop_units(std::uint32_t bytes, FrameNames& names);
    void check_bounds(Address address, std::uint32_t bytes) const;
    /// Makes `address` the place of the next write.
    void aim_at(Address address);
    /// Moves trRamWP past a write that has ended.
    void note_written(Address address, std::uint32_t bytes);
    Address after(Address address, std::uint32_t bytes) const;
    void stop_at_once(Loss cause);

    bool holds_trace() const override { return !fifo_.empty() || !writer_.idle() || (is_open() && !in.empty()); }
    void start() override;
    void deactivate(Loss cause) override;
    void on_reset(Loss cause) override;
    Cycle tick_while_off(Cycle cycle) override;
    std::uint32_t legal_control(std::uint32_t value) const override;
    void control_written(bool stays_enabled) override;

    void add_registers();
    void add_address(const Register& low, const Register& high, Address (RvRamSink::*value)() const);
    void add_write_pointer();
    void add_read_port();
    void check_alignment(const Register& low, std::uint32_t offset_in_unit) const;
    bool has_system_memory() const { return params_.system_memory && axi.connected(); }
    bool selects_memory() const;
    Address stored_address(const Register& low, const Register& high) const;
    Address programmed_start() const;
    Address programmed_limit() const;
    bool is_readable() const { return !selects_memory() && !sram_.empty() && at_rest(); }

    RvRamSinkParams params_;
    LinkFifo fifo_;
    BurstWriter writer_;
    std::vector<std::uint32_t> sram_;
    Shadow* sram_shadow_ = nullptr;
    FrameNames unit_names_;
    MessageGate gate_;
    bool is_n_trace_ = true;  ///< Every message of this capture has had N-Trace's framing.
    bool stalls_ = false;
    bool has_strayed_ = false;  ///< A write outside the buffer may be on the bus.

    Window window_;
    Cycle responded_at_;
    Address next_write_{};  ///< Ahead of the write pointer by the bursts on the bus.
    std::uint32_t write_size_ = riscv::ram_unit_size;
    bool overwrites_ = false;  ///< As `wrapped_`, but for the next write.
    Address write_pointer_{};
    bool wrapped_ = false;
    std::uint32_t read_pointer_ = 0;

    std::uint64_t bytes_written_ = 0;
    std::uint64_t bursts_ = 0;
    std::uint64_t idle_bytes_ = 0;
    std::uint64_t wraps_ = 0;
    std::uint64_t bus_errors_ = 0;
    std::uint64_t discarded_bytes_ = 0;
};

}  // namespace tracefab
