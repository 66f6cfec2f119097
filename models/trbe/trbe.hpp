#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/base/batched.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/burst_writer.hpp"
#include "tracefab/base/bus/interrupt_line.hpp"
#include "tracefab/base/bus/link_fifo.hpp"
#include "tracefab/base/core_unit.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/trbe/page_walk.hpp"
#include "tracefab/trbe/trbe_params.hpp"

namespace tracefab {

/// Armv9's trace buffer unit. It writes the bytes of its core's ETE to virtual addresses, with no frames and no IDs.
///
/// On each edge one beat may enter the FIFO, and its bytes get their addresses from the pointer. Then a burst may leave
/// for memory, if it is whole or a barrier wants it, and if its granule has been translated.
class Trbe final : public Batched, public CoreUnit, private ClockWatcher {
public:
    Trbe(const sc_core::sc_module_name& name, const TrbeParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AxiInitiator axi{"axi", *this};

    RegisterFile* registers() override { return &registers_; }
    RegisterFile& system_registers() override { return registers_; }
    InterruptLine* interrupt() override { return &interrupt_; }
    void note_write(SystemRegister which) override;
    void meet(Barrier barrier) override;
    const sc_core::sc_event* holds_up_barrier() const override { return drain_ != Drain::Done ? &drained_ : nullptr; }

    /// The bytes that it can take before it may interrupt; the most that there are if nothing can make it.
    std::uint64_t bytes_before_interrupt() const;

    void attach(Ledger& ledger) override;
    std::string_view state_name() const override;
    std::optional<BufferFill> fill() const override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// Bytes of the FIFO that go to consecutive addresses.
    struct Stretch {
        Address address{};
        std::uint32_t size = 0;
        Loss overwritten = Loss::Overwritten;
    };
    struct Write {
        std::uint32_t bytes = 0;
        std::uint32_t beat_size = 0;
    };
    /// What a TSB CSYNC has set going.
    enum class Drain : std::uint8_t { Done, Flushing, Writing };

    void start_of_simulation() override { follow_state(); }
    Cycle step(Cycle cycle) override;
    Cycle next_edge() const;
    /// The same, but for its input.
    Cycle next_edge_on_bus() const;
    void on_reset(Loss cause) override;
    Cycle tick_while_off(Cycle cycle) override;
    void after_clock_change() override { follow_state(); }

    bool is_enabled() const { return trbe::enable.is_set(registers_[trbe::limitr]); }
    bool has_status(Field bit) const { return bit.is_set(registers_[trbe::sr]); }
    bool is_collecting() const { return is_enabled() && !has_status(trbe::stopped); }
    bool is_idle() const { return fifo_.empty() && writer_.idle() && !is_reading_; }
    bool can_take() const;
    void take_beat(Cycle cycle);
    /// Each deals with the first of the bytes, and returns how many.
    std::uint32_t collect(const std::uint8_t* data, const ByteRange& names);
    std::uint32_t overrun(const std::uint8_t* data, const ByteRange& names);
    void store(const std::uint8_t* data, const ByteRange& names, Address address, Loss overwritten);
    void reach_limit();
    void meet_trigger();
    void end_countdown();
    bool is_counting_down() const { return has_status(trbe::triggered) && registers_[trbe::trg] != 0; }
    /// Interrupts, with these bits added to TRBSR.
    void raise(std::uint32_t status);
    void abort(std::uint32_t code, Address address);
    void drop_fifo(Loss cause);
    void follow_drain();
    /// Tells the interconnect and the scheduler what they may rely on.
    void follow_state();

    Address next_address() const { return stretches_.empty() ? pointer_ : stretches_.front().address; }
    /// Of no bytes if none is due.
    Write next_write() const;
    bool can_write() const {
        return writer_.can_start() && walk_.translates(next_address()) && next_write().bytes != 0;
    }
    void move_out(Cycle cycle);
    void start_write();
    void take_response(Cycle edge);
    Cycle response_due() const { return std::max(writer_.response_due(), responded_at_ + one_cycle); }
    bool needs_walk() const;
    void translate();

    Cycle advance(Cycle first, Cycle last) override;
    bool draws_batches() const override { return true; }
    /// Whether beats can do no more than enter the FIFO, until the limit.
    bool is_steady() const;
    bool can_write_ahead(Cycle edge);
    /// Looks at the tables, with no effect on the bus, for the granules ahead in which nothing can fail.
    void survey();

    void add_registers();
    /// Whether a write that has just been made counts. If not, it is a misuse.
    bool takes_write(const Register& which, bool while_enabled) const;
    void add_pointer(const Register& which, Address& pointer, std::uint64_t unit);
    void write_limit();
    void enable();
    void disable();

    TrbeParams params_;
    armv9::TrbeErrata errata_ = params_.errata();
    RegisterFile registers_{*this};
    InterruptLine interrupt_;
    // As they were before a write, which may not count.
    std::uint64_t limit_word_ = 0;
    std::uint32_t status_word_ = 0;
    Address base_{};
    Address limit_{};
    Address pointer_{};
    Address restart_pointer_{};  ///< The last that it had before a write or a reset. Only the misuse check knows it.
    bool has_wrapped_ = false;
    std::vector<Stretch> overruns_;  ///< What its errata have yet to write since it filled.

    LinkFifo fifo_;
    RowQueue<Stretch> stretches_;
    std::uint32_t owed_ = 0;  ///< Bytes of the FIFO that wait for no more.
    Drain drain_ = Drain::Done;
    Unrest unrest_{scheduler()};
    sc_core::sc_event drained_;

    BurstWriter writer_;
    Cycle responded_at_;
    trbe::PageWalk walk_;
    bool is_reading_ = false;
    bool is_read_stale_ = false;
    trbe::PageWalk survey_;
    Address sure_end_{};  ///< Nothing can fail from the pointer up to here.
    std::uint64_t survey_reach_ = 0;
    bool has_met_doubt_ = false;

    bool follows_tsb_ = false;
    Cycle ignores_writes_until_;
    unsigned barriers_owed_ = 0;  ///< ISBs, since the enable.
    bool spoils_next_write_ = false;

    std::uint64_t bytes_written_ = 0;
    std::uint64_t bursts_ = 0;
    std::uint64_t wraps_ = 0;
    std::uint64_t discarded_bytes_ = 0;
    std::uint64_t table_reads_ = 0;
    std::uint64_t aborts_ = 0;
};

}  // namespace tracefab
