#pragma once

#include <cstring>

#include "rtl/twin/link_log.hpp"
#include "tracefab/base/bus/atb.hpp"

namespace tracefab::test {

/// Plays a SourceScript into one of our modules.
class ModelSource final : public Batched {
public:
    ModelSource(const sc_core::sc_module_name& name, ClockDomain& clock, const Stimulus& stimulus, unsigned number,
                LinkLog& log)
        : Batched(name, clock), script_(stimulus, number), place_(place::source + number), log_(log) {}

    AtbOutput out{"out", *this};

private:
    [[gnu::flatten]] Cycle step(Cycle cycle) override {
        send(cycle, cycle);
        if (out.take_sync_request()) {
            log_.add(place_, Signal::SyncRequest, cycle);
        }
        if (out.flush_requested() && script_.acknowledges(cycle)) {
            out.acknowledge_flush();
            log_.add(place_, Signal::FlushDone, cycle);
        }
        return next_edge();
    }
    [[gnu::flatten]] Cycle advance(Cycle first, Cycle last) override {
        send(first, last);
        out.rest_until(script_.word_from(), last);
        return next_edge();
    }
    Cycle next_edge() const { return std::min(out.next_try(script_.word_from()), script_.acknowledge_at()); }

    void send(Cycle first, Cycle last) {
        while (script_.has_word(last) && !out.waiting() && send_run(first, last)) {
        }
    }
    /// Sends words for as long as they have one ID, and returns whether another ID ended that.
    bool send_run(Cycle first, Cycle last) {
        const TraceId id = script_.word().id;
        BeatTimer& timer = out.begin(last);
        std::uint8_t* const bytes = out.room_for_bytes(timer.credit() + std::size_t{slice_depth} * Word::widest);
        std::uint32_t size = 0;
        for (Cycle edge; script_.word().id == id &&
                         (edge = timer.chance(std::max(first, script_.word_from()))) != Cycle::never();) {
            const Word& word = script_.word();
            std::memcpy(bytes + size, &word.data, sizeof word.data);
            size += word.size;
            timer.add(edge, word.size);
            log_.add(place_, Signal::Transfer, edge, word);
            script_.prepare_after(edge);
        }
        out.finish_written(id, {.size = size});
        return script_.word().id != id;
    }

    SourceScript script_;
    unsigned place_;
    LinkLog& log_;
};

}  // namespace tracefab::test
