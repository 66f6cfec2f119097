#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tracefab/base/tracer.hpp"
#include "tracefab/etm4/generator.hpp"

namespace tracefab::etm4 {

/// Encodes a CPU's plan ahead of time, in one tight loop, and knows when each byte was really due in the FIFO.
/// If the plan ends early, it takes the generator back and encodes again the blocks that did retire.
class Lookahead {
public:
    /// By the end of `cycle`, this many bytes have ever been made.
    struct Arrival {
        Cycle cycle;
        std::uint64_t produced = 0;
    };

    Lookahead(Generator& generator, PacketFifo& fifo) : generator_(generator), fifo_(fifo), checkpoint_(generator) {}

    bool active() const { return !plan_.empty(); }

    /// Encodes the plan up to its first block that is not routine, and returns how many that is.
    std::size_t begin(std::span<const PlannedBlock> plan);
    /// Returns the blocks that retire by the end of `cycle`, and undoes the others.
    std::span<const PlannedBlock> end(Cycle cycle);

    /// The count of bytes after the arrivals before `cycle`, if there are any that it has not yet reported.
    std::optional<std::uint64_t> arrived_before(Cycle cycle) {
        const std::size_t reported = next_;
        while (arrivals_[next_].cycle < cycle) {
            ++next_;
        }
        return next_ != reported ? std::optional(arrivals_[next_ - 1].produced) : std::nullopt;
    }
    /// The first unreported arrival that brings the count to `produced`; or one that never comes.
    const Arrival& reaching(std::uint64_t produced) const {
        std::size_t index = next_;
        while (arrivals_[index].produced < produced) {
            ++index;
        }
        return arrivals_[index];
    }

private:
    Generator& generator_;
    PacketFifo& fifo_;
    Generator checkpoint_;
    std::uint64_t produced_before_ = 0;
    std::span<const PlannedBlock> plan_;
    std::vector<Arrival> arrivals_;  ///< Ended by one that never comes and exceeds every count.
    std::size_t next_ = 0;
};

}  // namespace tracefab::etm4
