#include "tracefab/base/bus/triggers.hpp"

#include <algorithm>

namespace tracefab {

void TriggerOutput::connect(TriggerInput& input) {
    inputs_.push_back(&input);
    input.sources_.push_back(this);
}

void TriggerOutput::publish() {
    if (level_() == published_) {
        return;
    }
    const Time now = interface_.owner.now();
    earlier_ = published_before(now);
    published_ = !published_;
    changed_at_ = now;
    for (TriggerInput* input : inputs_) {
        if (published_) {
            input->pulse();
        } else {
            input->interface_.owner.wake();
        }
    }
}

void TriggerInput::pulse() {
    interface_.owner.settle();
    interface_.begin_use();
    rise_.fire(interface_.owner.now());
    interface_.owner.wake();
}

void TriggerInput::listen() {
    for (TriggerOutput* source : sources_) {
        source->interface_.begin_use();
        source->publish();
    }
}

bool TriggerInput::sample() {
    if (take_rise()) {
        interface_.owner.wake();  // It may have fallen again, which the next edge must see.
        return true;
    }
    return std::ranges::any_of(
        sources_, [this](const TriggerOutput* source) { return source->published_before(interface_.owner.now()); });
}

bool TriggerInput::level() const {
    return std::ranges::any_of(sources_, [](const TriggerOutput* source) { return source->level_(); });
}

}  // namespace tracefab
