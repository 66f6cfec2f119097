#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/system/axi_responder.hpp"
#include "tracefab/system/interconnect_params.hpp"

namespace tracefab {

/// An AXI interconnect from any number of initiators to one target.
///
/// A burst holds a slot from the edge on which its address is taken until its answer has been sent, and write data is
/// taken only for a burst that has one. Bursts are stored whole, delayed, and passed on in order.
class Interconnect final : public Component, public AxiPorts {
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

        std::uint8_t* next_beat() { return &burst.data[std::size_t{beats_done++} * burst.beat_size]; }
    };

    /// The writes or the reads that hold slots, oldest first.
    struct Lane {
        bool is_write;
        AxiChannel request;
        AxiChannel reply;
        std::string_view duty;
        std::deque<Transaction> queue;
        Cycle path_free;  ///< When its data path can carry another beat.
        std::uint64_t total = 0;
        std::array<unsigned, raw(Stage::Swallowed) + 1> counts{};  ///< By stage. Most are zero, which saves a search.

        Transaction* first_in(Stage stage);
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

    Cycle tick(Cycle cycle) override;
    Cycle next_timer(Cycle cycle);
    /// The end of the stall that `time` lies in, if it lies in one.
    std::optional<Time> stalled_until(Time time) const;

    // The steps of a tick. Each returns whether it did anything.
    bool take_reply(Lane& lane);
    bool answer(Lane& lane, Cycle cycle);
    bool pass_on(Lane& lane, Cycle cycle);
    bool pass_on_data();
    bool admit(Cycle cycle);
    bool collect(Cycle cycle);

    Lane& lane_of(const Contender& contender) {
        return (contender.port != nullptr ? contender.writes : traffic_writes_) ? writes_ : reads_;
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
    Lane writes_{true, AxiChannel::WriteAddress, AxiChannel::WriteResponse, "finish its oldest write"};
    Lane reads_{false, AxiChannel::ReadAddress, AxiChannel::ReadData, "finish its oldest read"};
    /// The last to have won comes last. A rotating pointer would let one lane's winners starve the other's.
    std::vector<Contender> contenders_;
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
