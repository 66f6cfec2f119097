#include "rtl/twin/link_log.hpp"

#include <algorithm>
#include <sstream>

namespace tracefab::test {

[[gnu::noinline]] void LinkLog::keep(Track& track, const Event& event) {
    track.events.push_back(event);
}

std::string first_difference(const LinkLog& model, const LinkLog& twin) {
    constexpr std::array<const char*, place::count> places{"source 0",
                                                           "source 1",
                                                           "source 2",
                                                           "source 3",
                                                           "funnel.out",
                                                           "etf.out",
                                                           "replicator.out0",
                                                           "replicator.out1",
                                                           "sink 0",
                                                           "sink 1",
                                                           "AW",
                                                           "W",
                                                           "B",
                                                           "AR",
                                                           "R",
                                                           "STS and FFSR",
                                                           "RWP",
                                                           "memory"};
    constexpr std::array<const char*, LinkLog::signals> signals{"transfer", "end of a flush", "sync request", "value"};
    const auto describe = [](const LinkLog::Event& event) {
        std::ostringstream text;
        text << "edge " << event.cycle.count() << ", " << std::hex;
        if (event.word.size == 0) {
            text << "0x" << event.value;
        } else {
            text << +event.word.size << " bytes " << event.word.data << " of ID " << +raw(event.word.id);
        }
        return event.cycle == Cycle::never() ? "none" : text.str();
    };

    std::string difference;
    Cycle earliest = Cycle::never();
    for (unsigned where = 0; where < place::count; ++where) {
        for (unsigned signal = 0; signal < LinkLog::signals; ++signal) {
            const LinkLog::Track& ours = model.tracks_[where][signal];
            const LinkLog::Track& theirs = twin.tracks_[where][signal];
            const auto [our_at, their_at] = std::ranges::mismatch(ours.events, theirs.events);
            const LinkLog::Event none{Cycle::never()};
            const LinkLog::Event& our = our_at == ours.events.end() ? none : *our_at;
            const LinkLog::Event& their = their_at == theirs.events.end() ? none : *their_at;
            const std::string what = std::string(signals[signal]) + " at " + places[where];
            if (std::min(our.cycle, their.cycle) < earliest) {
                earliest = std::min(our.cycle, their.cycle);
                difference = what + ": the model has " + describe(our) + "; the twin has " + describe(their);
            } else if (difference.empty() && (ours.digest != theirs.digest || ours.count != theirs.count)) {
                difference = what + ": the digests differ";
            }
        }
    }
    return difference;
}

}  // namespace tracefab::test
