#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/formats/stp/writer.hpp"
#include "tracefab/stm/stm_registers.hpp"

namespace tracefab {

struct StmParams {
    Address stimulus_base{0x28000000};  ///< For whoever maps the socket.
    std::uint32_t ports = stp::Port::most;
    std::uint32_t width = 64;
    std::uint32_t fifo_size = 128;
    Time latency = nanoseconds(10);

    static ParameterTable<StmParams> table();
};

/// The System Trace Macrocell: stores to its stimulus ports become STPv2. On each edge a word may leave the FIFO, and
/// then one store is dealt with. While the FIFO is full, a guaranteed store waits and an invariant one is dropped.
class Stm final : public Batched {
public:
    struct Store {
        std::uint64_t address = 0;  ///< The offset in the window, and from bit 24 up the number of the initiator.
        unsigned bytes = 0;         ///< 1, 2, 4 or 8.
        std::uint64_t value = 0;
    };
    struct Counts {
        std::uint64_t messages = 0;
        std::uint64_t dropped = 0;
        std::uint64_t ignored = 0;
        Cycle stalls;
        std::uint64_t syncs = 0;
        std::uint64_t peak = 0;
    };

    Stm(const sc_core::sc_module_name& name, const StmParams& params, ClockDomain& clock);

    AtbOutput out{"out", *this};
    /// Takes addresses as a Store has them. Its b_transport waits, so it must be called from a thread.
    tlm_utils::simple_target_socket_optional<Stm> stimulus{"stimulus"};

    /// For an initiator that cannot be held up, such as an emulator. The store arrives now, and waits inside.
    void post(const Store& store) { enqueue(store, nullptr); }
    std::size_t waiting_stores() const { return arrivals_.size(); }

    /// For a run that must end, where a board would lock up: once a store has waited so long, none waits any more.
    void give_up_stalls_after(Time patience) { patience_ = patience; }
    bool has_given_up() const { return has_given_up_; }

    /// Without a source, timestamps are zero.
    void set_timestamp_source(const TimestampSource& source) { timestamps_ = &source; }
    /// If set, it is shown each message that enters the FIFO.
    std::function<void(const stp::PlacedMessage&)> on_message;

    const StmParams& params() const { return params_; }
    const Counts& counts() const { return counts_; }
    /// Of counts().stalls.
    Time stall_time() const { return stall_time_; }
    bool is_enabled() const { return state_.is_enabled; }
    /// Its name in the ledger, once attached.
    EncoderId encoder() const { return encoder_; }

    void attach(Ledger& ledger) override;
    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override;
    std::optional<BufferFill> fill() const override { return BufferFill{level(), params_.fifo_size}; }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override { held.push_back({sent_, level(), encoder_}); }
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// All that a reset clears, beside the registers.
    struct State {
        stp::Writer writer;
        bool is_enabled = false;
        TraceId id{};
        std::uint64_t synced_at = 0;
        bool owes_sync = false;
        bool owes_timestamp = false;
        std::set<stp::Master> losers;  ///< Those with a dropped message that has yet to be reported.
        std::optional<std::uint64_t> trigger_after;
        std::optional<std::uint64_t> flush_to;
    };
    struct Arrival {
        Store store;
        Time time;
        Cycle edge;  ///< The last before it.
        sc_core::sc_event* done;
        std::optional<Time> first_chance{};  ///< The first edge after it, once that has come.
    };
    /// A store, as the registers would have it treated.
    struct Stimulus {
        stp::Port port;
        stp::Master master;
        bool triggers;
    };

    // In stm_programming.cpp.
    void add_registers();
    void control(std::uint32_t written);
    /// Nothing if the store is to be ignored.
    std::optional<Stimulus> interpret(const Store& store) const;
    /// Zero if there are no periodic syncs.
    std::uint64_t sync_period() const;

    void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
    void enqueue(const Store& store, sc_core::sc_event* done);
    void await(sc_core::sc_event& done);
    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    void on_reset(Loss cause) override;
    Cycle tick_while_off(Cycle cycle) override;
    Cycle next_edge() const;
    void answer_requests();
    void send_beat();
    void serve_a_store(Cycle cycle);
    /// Whether it would stall now.
    bool must_wait(const Arrival& arrival) const;
    void encode(const Stimulus& meant, const Store& store);
    void write_sync();
    void report_losses();
    /// Makes all that is inside ready to leave.
    void complete_word();
    void enter_in_ledger();

    std::uint32_t word() const { return params_.width / 8; }
    std::uint32_t level() const { return static_cast<std::uint32_t>(state_.writer.bytes().size()); }
    std::uint64_t produced() const { return sent_ + level(); }
    bool is_full() const { return level() >= params_.fifo_size; }
    bool has_beat() const { return level() >= word() || state_.trigger_after; }

    StmParams params_;
    RegisterFile registers_{*this};
    const TimestampSource* timestamps_ = nullptr;
    EncoderId encoder_ = no_encoder;
    State state_;
    std::deque<Arrival> arrivals_;  ///< By time, and then by initiator.
    Unrest unrest_{scheduler()};    ///< The end of a store gives software a turn.
    std::optional<Time> patience_;
    bool has_given_up_ = false;
    std::uint64_t sent_ = 0;
    std::uint64_t entered_ = 0;  ///< Bytes that the ledger knows of.
    Counts counts_;
    Time stall_time_;
};

}  // namespace tracefab
