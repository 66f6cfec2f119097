#pragma once

#include <cstring>

#include "rtl/twin/link_log.hpp"
#include "tracefab/base/bus/atb.hpp"

namespace tracefab::test {

/// Plays a SinkScript behind one of our modules.
class ModelSink final : public Batched {
public:
    ModelSink(const sc_core::sc_module_name& name, ClockDomain& clock, const Stimulus& stimulus, unsigned number,
              LinkLog& log)
        : Batched(name, clock),
          script_(stimulus, number),
          never_pauses_(stimulus.sinks.at(number).between_beats.longest == Cycle{}),
          place_(place::sink + number),
          log_(log) {}

    AtbInput in{"in", *this};

private:
    [[gnu::flatten]] Cycle step(Cycle cycle) override {
        take(cycle, cycle);
        if (script_.is_flushing() && in.flushed()) {
            log_.add(place_, Signal::FlushDone, cycle);
            script_.end_flush(cycle);
            requester_.wake_at(script_.next_request());
        }
        return next_edge();
    }
    [[gnu::flatten]] Cycle advance(Cycle first, Cycle last) override {
        do {
            if (in.awaits(last)) {
                in.pull(never_pauses_ ? Promise::of(Promise::most_credit, last) : Promise{});
            }
        } while (take(first, last));
        return next_edge();
    }
    bool draws_batches() const override { return true; }
    Cycle next_edge() const { return std::max(in.due(), script_.ready_from()); }

    bool take(Cycle first, Cycle last) {
        Beats beats = in.offer(std::max(first, script_.ready_from()), last);
        if (beats.empty()) {
            return false;
        }
        beats.keep(never_pauses_ ? beats.count() : 1);
        std::uint32_t begin = beats.begin;
        for (const BeatStamp& beat : beats.stamps) {
            std::uint32_t data = 0;
            std::memcpy(&data, beats.data + (begin - beats.begin), sizeof data);
            log_.add(place_, Signal::Transfer, beat.edge, Word::of(data, beat.end - begin, beats.id));
            begin = beat.end;
        }
        script_.takes(beats.last_edge());
        in.take(beats);
        return true;
    }

    Cycle request(Cycle cycle) {
        tick_first();
        if (script_.requests_flush(cycle)) {
            in.request_flush();
        }
        if (script_.requests_sync(cycle)) {
            in.request_sync();
        }
        return script_.next_request();
    }

    SinkScript script_;
    bool never_pauses_;
    unsigned place_;
    LinkLog& log_;
    /// No batch goes past its next tick.
    ClockedSide requester_{clock(), [this](Cycle cycle) { return request(cycle); }};
};

}  // namespace tracefab::test
