#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "tracefab/base/bus/burst_writer.hpp"
#include "tracefab/tmc/etr_params.hpp"
#include "tracefab/tmc/table_walk.hpp"

namespace tracefab {

/// A TMC that writes trace to system memory through an AXI port.
///
/// A burst starts when the write buffer holds all of it, or can take no more, or must be emptied for a flush.
/// It ends at AXICTL's limit, a 4 KiB boundary or the end of the buffer.
/// In scatter-gather mode it reads the first table entry when enabled, and each next one as it starts on a page.
class Etr final : public Tmc {
public:
    Etr(const sc_core::sc_module_name& name, const EtrParams& params, ClockDomain& clock);

    AxiInitiator axi{"axi", *this};

    void attach(Ledger& ledger) override;
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// A read of one memory word for RRD.
    struct Fetch final : StoreWitness {
        explicit Fetch(Address word) : address(word), source(word) {}
        void stored() override {}
        void moved_to(Address physical) override { source = physical; }

        Address address;
        Address source;
        bool requested = false;
        std::optional<AxiTransfer> reply;
    };

    enum class Read : std::uint8_t { Entry, Word, FromBeforeReset };

    /// A burst that the write buffer calls for.
    struct NextBurst {
        Cycle edge = Cycle::never();
        std::uint32_t bytes = 0;
    };

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    void on_reset(Loss cause) override;
    Cycle tick_while_off(Cycle cycle) override;
    Address buffer_base() const override;
    std::uint64_t buffer_size() const override;
    Shadow* shadow() const override { return shadow_; }
    Address begin_capture() override;
    void abandon_capture() override;
    void resume_capture() override { halt_walk(has_memory_error()); }
    bool output_idle() const override { return unwritten() == 0 && !is_fetching(); }
    bool is_fetching() const override { return walk_ && walk_->is_busy(); }
    std::vector<Cause> output_causes() const override;
    Address after(Address pointer, std::uint64_t bytes) const override;
    std::uint64_t distance(Address from, Address to) const override;
    bool uses_watermark() const override { return !walk_; }
    std::uint64_t frames_that_fit(Cycle edge) const override { return room_after(edge) / frame_size; }
    Promise promise(Cycle edge, Cycle until) const override;
    std::size_t store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) override;
    std::uint64_t unwritten() const override { return unassigned_.size() + unlanded_; }
    std::uint64_t unlanded() const override { return unlanded_; }
    Address written_to() const override {
        return unlanded_ == 0 || write_failed_ ? write_pointer() : writer_.oldest_address();
    }
    bool fetch_word(Address address) override;
    void word_consumed() override { fetch_.reset(); }
    std::uint32_t peek_word(Address address) const override;
    Address location_of(Address word) const override {
        return fetch_ ? fetch_->source + (word - fetch_->address) : word;
    }
    void write_test_word(std::span<const std::uint8_t> word) override;

    void move_out(Cycle cycle);
    /// The same for later edges, as far as the target's assurance goes, and for the bursts that need no other care.
    void write_ahead(Cycle first, Cycle last);
    bool is_routine(std::uint32_t bytes) const;
    /// How many bytes from RWP on it can take in before a write may fail, or a read that it has yet to begin.
    std::uint64_t sure_bytes() const;
    /// Whether nothing can fail while it fills a page that it has yet to begin.
    bool is_sure_of_page(Address page) const;
    /// The last edge before a table entry that it is fetching may come, and show a fault.
    Cycle sure_until() const;
    Cycle next_edge();
    /// The same, but for its input.
    Cycle next_edge_on_bus();
    std::uint64_t room_after(Cycle edge) const {
        return capacity_ - std::min<std::uint64_t>(capacity_, unassigned_.size() + writer_.unsent_after(edge));
    }
    /// The credit that is sure to come back on each edge, on average, while a whole burst is in the write buffer.
    std::int32_t sure_pace() const;
    void buffer(std::span<const std::uint8_t> bytes);
    /// From the edge `first` on, whether or not another burst may yet be outstanding.
    NextBurst next_burst(Cycle first);
    std::uint32_t largest_burst() const;
    std::uint64_t longest_burst() const;
    void start_burst(std::uint32_t bytes);
    Cycle response_due() const { return std::max(writer_.response_due(), responded_at_ + one_cycle); }
    void finish_burst(Cycle edge);
    bool is_inside(Address address, std::uint64_t bytes) const;
    [[gnu::noinline]] void report_outside(Address address, std::uint32_t bytes) const;
    void drop_unassigned();
    void fail();

    Address programmed_base() const;
    std::uint64_t programmed_size() const { return std::uint64_t{file()[tmc::rsz]} * tmc::word_size; }
    bool is_walking() const { return walk_ && state() != State::Disabled; }
    bool wants_read() const {
        return (walk_ && walk_->wanted() && !writer_.owes_address()) || (fetch_ && !fetch_->requested);
    }
    void take_read_data();
    /// Why the next table entry has not come.
    std::optional<Cause> entry_cause() const;
    [[gnu::noinline]] void send_read();
    [[gnu::noinline]] void take_read(const AxiTransfer& reply);
    void take_entry(const AxiTransfer& reply);
    [[gnu::noinline]] void turn_page();
    void halt_walk(bool halted);
    /// Looks through a new table with no effect on the bus, since a short capture may never come to its fault.
    void survey_table();
    void check_for_repeat(const TableWalk& walk, Address page) const;

    EtrParams params_;
    Shadow* shadow_ = nullptr;
    std::size_t capacity_;  ///< Of the write buffer, which also holds the unsent beats of the newest burst.
    RowQueue<std::uint8_t> unassigned_;       ///< The bytes of the write buffer that belong to no burst yet.
    RowQueue<FrameStamp> unassigned_frames_;  ///< Those that end among them.

    BurstWriter writer_{*this, axi, memory_word(), params_.outstanding_writes};
    std::uint64_t unlanded_ = 0;
    Cycle responded_at_;
    unsigned until_sure_ = 0;    ///< The responses that must come before none can be an error.
    bool awaits_frame_ = false;  ///< The write buffer was last found short of a burst, and nothing has entered since.
    bool write_waits_ = false;   ///< On the last tick, an address or a beat found ready low.
    bool write_failed_ = false;

    std::optional<TableWalk> walk_;               ///< Of the last capture, if that was in scatter-gather mode.
    std::pair<Address, std::uint64_t> surveyed_;  ///< The last table, and the size of its buffer.
    Time entry_read_at_;
    std::deque<Read> reads_;  ///< Sent and not yet answered.
    bool refuses_reads_ = false;
    std::optional<Fetch> fetch_;
    sc_core::sc_event fetched_;

    std::uint64_t total_bursts_ = 0;
    std::uint64_t total_bytes_ = 0;
    std::uint64_t table_reads_ = 0;
};

}  // namespace tracefab
