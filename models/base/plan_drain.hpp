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
        BeatTimer& timer = out.begin(last);
        timer.wait_for(first);
        std::uint64_t offset = fifo_.sent();
        if (timer.credit() != 0) {
            offset = time_promised<messages>(timer, offset, width, least_beat);
        }
        return static_cast<std::uint32_t>(time<messages>(timer, offset, width, least_beat) - fifo_.sent());
    }

private:
    /// In a function of its own, this loop keeps the timer in the host's registers.
    template <bool messages>
    [[gnu::noinline, gnu::flatten]] std::uint64_t time_promised(BeatTimer& timer, std::uint64_t offset,
                                                                std::uint32_t width, std::uint32_t least_beat) {
        PromisedTimer promised(timer);
        offset = time<messages>(promised, offset, width, least_beat);
        promised.hand_back(timer);
        return offset;
    }
    /// Returns the offset after the last beat.
    template <bool messages, class Timer>
    std::uint64_t time(Timer& timer, std::uint64_t offset, std::uint32_t width, std::uint32_t least_beat) {
        const Arrivals::Lookup made_on = arrivals_.lookup();
        const Plan::Count* count = made_on.count_of(offset);
        const Plan::Count* const end =
            count +
            static_cast<std::int64_t>(std::max(fifo_.produced() + 1, offset + least_beat) - least_beat - offset);
        const std::uint64_t* message_end = fifo_.message_ends();
        std::size_t notable = notable_level();
        const std::size_t completing = messages ? 0 : width - 1;
        while (count < end) {
            const Cycle edge = timer.chance(made_on.timing(count[completing]) + one_cycle);
            if (edge == Cycle::never()) {
                break;
            }
            if (made_on.timing(count[notable]) <= edge) [[unlikely]] {
                if (!note_level(made_on.offset_of(count), edge)) {
                    break;
                }
                notable = notable_level();
            }
            const std::uint64_t rest = messages ? *message_end - made_on.offset_of(count) : width;
            const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(rest, width));
            timer.add(edge, size, rest > width ? 1 : 0);
            count += size;
            message_end += messages && rest <= width ? 1 : 0;
        }
        fifo_.end_messages_before(message_end);
        return made_on.offset_of(count);
    }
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
