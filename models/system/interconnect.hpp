#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "tracefab/base/batched.hpp"
#include "tracefab/system/axi_responder.hpp"
#include "tracefab/system/interconnect_params.hpp"

namespace tracefab {

/// An AXI interconnect from any number of initiators to one target.
///
/// A burst holds a slot from the edge on which its address is taken until its answer has been sent, and write data is
/// taken only for a burst that has one. Bursts are stored whole, delayed, and passed on in order.
class Interconnect final : public Batched, public AxiPorts, private AxiAssurance, private ClockWatcher {
public:
    Interconnect(const sc_core::sc_module_name& name, const InterconnectParams& params, ClockDomain& clock);

    AxiTarget& add_port() override;
    AxiInitiator out{"out", *this};

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    enum class Stage : std::uint8_t { Collecting, Travelling, Forwarding, Downstream, Answered, Swallowed };
    enum class Route : std::uint8_t { Target, Inside, Nowhere };
    enum class Health : std::uint8_t { Sound, Failing, LockedUp };

    struct Transaction {
        AxiBurst burst;
        AxiTarget* port = nullptr;  ///< Null for competing traffic, which has no data.
        std::uint64_t number = 0;   ///< In order of arrival.
        Time admitted;
        Stage stage = Stage::Collecting;
        Route route = Route::Target;
        Cycle due;
        std::uint32_t beats_done = 0;  ///< In the present stage.

        std::uint8_t* next_beats(std::uint32_t count = 1) {
            return &burst.data[std::size_t{std::exchange(beats_done, beats_done + count)} * burst.beat_size];
        }
    };

    /// The writes or the reads that hold slots, oldest first.
    struct Lane {
        bool is_write;
        AxiChannel request;
        AxiChannel reply;
        std::string_view duty;
        std::vector<Transaction*> queue;
        Cycle path_free;  ///< When its data path can carry another beat.
        std::uint64_t total = 0;
        std::array<unsigned, raw(Stage::Swallowed) + 1> counts{};  ///< By stage. Most are zero, which saves a search.

        unsigned of_ports = 0;  ///< Those that are not competing traffic.

        Transaction& oldest() const { return *queue.front(); }
        Transaction* first_in(Stage stage) const {
            return counts[raw(stage)] != 0 ? *std::ranges::find(queue, stage, &Transaction::stage) : nullptr;
        }
        void enter(Transaction& transaction, Stage next) {
            --counts[raw(transaction.stage)];
            ++counts[raw(next)];
            transaction.stage = next;
            transaction.beats_done = 0;
        }
    };

    /// A port's write address, its read address, or the competing initiator.
    struct Contender {
        AxiTarget* port = nullptr;
        bool writes = false;
    };

    Cycle step(Cycle cycle) override;
    /// The bursts inside it go on, and those that it had swallowed get an error.
    void on_reset(Loss cause) override;
    void before_clock_change() override { catch_up_to_present(); }
    void after_clock_change() override;
    void count_latencies();
    /// Does the work of an edge, which may be an earlier or a later one than the present.
    void work(Cycle edge);
    Cycle next_edge() const;
    Cycle next_edge_of(const Lane& lane) const;
    /// The end of the stall that `time` lies in, if it lies in one.
    std::optional<Time> stalled_until(Time time) const;

    // The steps of an edge.
    void take_reply(Lane& lane, Cycle cycle);
    void answer(Lane& lane, Cycle cycle);
    void pass_on(Lane& lane, Cycle cycle);
    void pass_on_data(Cycle cycle);
    void admit(Cycle cycle);
    void collect(Cycle cycle);

    /// Whether there is competing traffic, and no port has a request or a burst.
    bool is_unwatched() const;
    /// Does what was left behind, up to an edge.
    void catch_up(Cycle last);
    void catch_up_to_present() const;
    void skip_lone_traffic(Cycle last);

    bool accepts(Address address, std::uint64_t bytes) const override;
    bool takes_run(Cycle edge, std::uint32_t beat_size) const override;
    Steadiness steadiness(std::uint32_t beat_size) const override;
    Cycle least_read_latency() const override;
    bool answers_ahead() const override;
    void answer_through(Cycle last) override;
    void follow_dormancy() override;
    /// Whether nothing but a lack of slots, or the competing traffic, can hold up a write.
    bool is_open_to_writes(std::uint32_t beat_size) const;

    bool writes(const Contender& each) const { return each.port != nullptr ? each.writes : traffic_writes_; }
    const Lane& lane_of(const Contender& each) const { return writes(each) ? writes_ : reads_; }
    Cycle due_of(const Contender& each) const {
        return each.port != nullptr ? each.port->due(each.writes ? AxiChannel::WriteAddress : AxiChannel::ReadAddress)
                                    : traffic_due_;
    }
    void open_transaction(const Contender& winner, Cycle cycle);
    void choose_route(Transaction& transaction);
    void depart(Transaction& transaction, Cycle cycle);
    void plan_traffic(Cycle earliest);
    bool has_slot(const Lane& lane) const;
    bool is_in_hole(Address address) const { return address - params_.hole_base < params_.hole_size; }
    /// Whether the oldest of the other lane must be answered first.
    bool is_out_of_turn(const Lane& lane) const;
    const Lane& other(const Lane& lane) const { return lane.is_write ? reads_ : writes_; }
    Cycle path_cycles(std::uint64_t bytes) const { return Cycle{divide_up(bytes, params_.width / 8)}; }

    void list_oldest_waits(const Lane& lane, std::vector<Wait>& waits) const;
    void list_port_waits(const AxiTarget& port, const Lane& lane, std::vector<Wait>& waits) const;
    std::optional<Cause> stall_cause() const;
    std::optional<Cause> slot_cause(const Lane& lane) const;

    InterconnectParams params_;
    std::deque<AxiTarget> ports_;
    AxiTarget* only_port_ = nullptr;  ///< If all the others are dormant.
    std::deque<Transaction> slots_;   ///< As many as have been in use at once.
    std::vector<Transaction*> free_slots_;
    Cycle write_latency_;
    Cycle read_latency_;
    Lane writes_{true, AxiChannel::WriteAddress, AxiChannel::WriteResponse, "finish its oldest write"};
    Lane reads_{false, AxiChannel::ReadAddress, AxiChannel::ReadData, "finish its oldest read"};
    /// The last to have won comes last. A rotating pointer would let one lane's winners starve the other's.
    std::vector<Contender> contenders_;
    bool is_behind_ = false;  ///< With competing traffic that nothing could see.
    Cycle works_from_;        ///< The edges before this one are done.
    Cycle out_free_;          ///< The edge after the last write beat that it has passed on.
    Time last_admission_;
    Health health_ = Health::Sound;
    Time failed_at_;

    std::mt19937_64 random_;
    Cycle traffic_due_ = Cycle::never();
    bool traffic_writes_ = false;

    std::uint64_t admitted_ = 0;
    std::uint64_t competing_ = 0;
    std::uint64_t errors_ = 0;
    std::uint64_t peak_slots_ = 0;
    Time longest_read_;
    Time longest_write_;
};

}  // namespace tracefab
