// How the bytes of a plan leave an encoder's FIFO.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tracefab/base/arrivals.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/encoder_fifo.hpp"

namespace tracefab {

/// The levels of an encoder's FIFO that matter.
struct FifoLevels {
    std::uint32_t critical = 0;  ///< At which it stalls the CPU, or else its capacity.
    std::uint32_t peak = 0;
};

/// Sends bytes that were encoded ahead of their time, each beat once its bytes would have been made, and follows the
/// level that the FIFO would have had. It stops short of the critical level, from which what a block does depends on
/// how fast the FIFO drains.
class PlanDrain {
public:
    PlanDrain(EncoderFifo& fifo, FifoLevels& levels) : fifo_(fifo), levels_(levels) {}

    /// Calls `encode` with the Arrivals to fill in. The FIFO held the bytes from `unsent` on when the plan began.
    template <class Encode>
    Planned fill(const Plan& plan, std::uint64_t unsent, const Encode& encode) {
        arrivals_.begin(plan, unsent, fifo_.produced());
        const Planned planned = encode(arrivals_);
        const std::uint64_t highest = std::max<std::uint64_t>(levels_.peak, fifo_.produced() - unsent);
        arrivals_.end(fifo_.produced(), std::min<std::uint64_t>(levels_.critical, highest));
        return planned;
    }

    /// The edge on which the FIFO first holds that many bytes, if none leaves before.
    Cycle edge_of_level(std::uint32_t level) const { return arrivals_.cycle_of(fifo_.sent() + level - 1); }
    Cycle critical_edge() const { return edge_of_level(levels_.critical); }
    /// A beat can leave on the edge after it is complete.
    Cycle next_beat_from(std::uint32_t least_beat) const {
        const Cycle complete = edge_of_level(least_beat);
        return complete == Cycle::never() ? complete : complete + one_cycle;
    }

    /// Gives `out` the times of the beats on these edges, and returns how many bytes they hold. They are `width` wide,
    /// but with `messages` the last of each message may be narrower.
    template <bool messages>
    std::uint32_t time_beats(AtbOutput& out, std::uint32_t width, std::uint32_t least_beat, Cycle first, Cycle last) {
        BeatTimer timer = out.begin(last);
        const Arrivals::Lookup made_on = arrivals_.lookup();
        const std::uint64_t end = fifo_.produced() - (least_beat - 1);
        const std::uint64_t* message_end = fifo_.message_ends();
        std::uint64_t offset = fifo_.sent();
        std::uint32_t notable = notable_level();
        timer.wait_for(first);
        while (static_cast<std::int64_t>(end - offset) > 0) {
            const std::uint64_t rest = messages ? *message_end - offset : width;
            const Cycle edge = timer.chance(made_on(messages ? offset : offset + width - 1) + one_cycle);
            if (edge == Cycle::never()) {
                break;
            }
            if (made_on(offset + notable) <= edge) [[unlikely]] {
                if (!note_level(offset, edge)) {
                    break;
                }
                notable = notable_level();
            }
            const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(rest, width));
            timer.add(edge, size, rest > width ? 1 : 0);
            offset += size;
            message_end += messages && rest <= width ? 1 : 0;
        }
        fifo_.end_messages_before(message_end);
        out.follow(timer);
        return static_cast<std::uint32_t>(offset - fifo_.sent());
    }

private:
    std::uint32_t notable_level() const { return std::min(levels_.peak, levels_.critical - 1); }
    /// Notes the level before the byte at `offset` leaves. False if the plan must end by that edge.
    [[gnu::noinline]] bool note_level(std::uint64_t offset, Cycle edge) {
        if (arrivals_.cycle_of(offset + levels_.critical - 1) <= edge) {
            return false;
        }
        while (arrivals_.cycle_of(offset + levels_.peak) < edge) {
            ++levels_.peak;
        }
        return true;
    }

    EncoderFifo& fifo_;
    FifoLevels& levels_;
    Arrivals arrivals_;
};

}  // namespace tracefab
