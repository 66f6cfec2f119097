#pragma once

#include <array>
#include <cstdint>

#include "tracefab/base/bus/port_set.hpp"
#include "tracefab/formats/types.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab {

/// Chooses the input of each of a funnel's transfers, by the SoC-400 rules.
class FunnelArbiter {
public:
    FunnelArbiter() { configure(funnel::functl.reset, funnel::prictl.reset); }
    void configure(std::uint32_t control, std::uint32_t priorities);

    /// Gives one transfer to one of `valid`, which offer `id_of(input)`. `flushing` have yet to acknowledge a flush.
    template <class IdOf>
    unsigned grant(PortSet valid, PortSet flushing, const IdOf& id_of) {
        if ((valid & holder()) != 0 && id_of(winner_) == winner_id_) {
            ++transfers_;
        } else {
            arbitrate((valid & flushing) != 0 ? valid & flushing : valid);
            winner_id_ = id_of(winner_);
        }
        return winner_;
    }
    /// The input that gets the next transfer, whoever else is valid, if it offers held_id(); or none.
    PortSet holder() const { return transfers_ < hold_ ? winner_bit_ : 0; }
    TraceId held_id() const { return winner_id_; }
    /// Gives the winner more transfers with the same ID, for which no other input is valid.
    void grant_unopposed(std::size_t more) {
        const auto transfers = static_cast<unsigned>(transfers_ + more);
        if (transfers <= hold_) {
            transfers_ = transfers;
        } else {
            // Arbitrating again and again leaves what doing it once does.
            arbitrate(winner_bit_);
            transfers_ = (transfers - 1) % hold_ + 1;
        }
    }

private:
    static constexpr unsigned levels = 1U << funnel::input_priority.width;

    void arbitrate(PortSet candidates);

    std::array<PortSet, levels> inputs_at_level_{};
    unsigned hold_ = 0;
    unsigned winner_ = 0;
    PortSet winner_bit_ = 0;  ///< Empty until the first transfer.
    TraceId winner_id_{};
    unsigned transfers_ = 0;
    PortSet had_turn_ = 0;
};

}  // namespace tracefab
