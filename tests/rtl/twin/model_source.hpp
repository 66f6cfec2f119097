#pragma once

#include <cstring>

#include "rtl/twin/link_log.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab::test {

/// Plays a SourceScript into one of our modules.
class ModelSource final : public Component {
public:
    ModelSource(const sc_core::sc_module_name& name, ClockDomain& clock, const Stimulus& stimulus, unsigned number,
                LinkLog& log)
        : Component(name, clock), script_(stimulus, number), place_(place::source + number), log_(log) {
        fill_beat();
    }

    AtbOutput out{"out", *this};

private:
    [[gnu::flatten]] Cycle tick(Cycle cycle) override {
        if (script_.has_word(cycle) && out.can_send()) {
            out.send(beat_);
            log_.add(place_, Signal::Transfer, cycle, script_.word());
            script_.prepare_after(cycle);
            fill_beat();
        }
        if (out.take_sync_request()) {
            log_.add(place_, Signal::SyncRequest, cycle);
        }
        if (out.flush_requested() && script_.acknowledges(cycle)) {
            out.acknowledge_flush();
            log_.add(place_, Signal::FlushDone, cycle);
        }
        return std::min(out.waiting() ? asleep : script_.word_from(), script_.acknowledge_at());
    }

    void fill_beat() {
        const Word& word = script_.word();
        std::memcpy(beat_.data.data(), &word.data, sizeof word.data);
        beat_.names.size = word.size;
        beat_.id = word.id;
    }

    SourceScript script_;
    Beat beat_;
    unsigned place_;
    LinkLog& log_;
};

}  // namespace tracefab::test
