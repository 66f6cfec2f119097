#include "tracefab/links/resizer.hpp"

#include <algorithm>

namespace tracefab {

ParameterTable<ResizerParams> ResizerParams::table() {
    static constexpr std::array entries{
        parameter<ResizerParams, &ResizerParams::in_width>(atb_width("in_width", "Width of the input")),
        parameter<ResizerParams, &ResizerParams::out_width>(atb_width("out_width", "Width of the output")),
        parameter<ResizerParams, &ResizerParams::max_wait>(
            duration_info("max_wait", seconds(1),
                          "How long a part of a word waits for the next beat before it is sent, or 0 for no limit")),
    };
    return entries;
}

Resizer::Resizer(const sc_core::sc_module_name& name, const ResizerParams& params, ClockDomain& clock)
    : Component(name, clock),
      in_bytes_(checked(this->name(), params).in_width / 8),
      out_bytes_(params.out_width / 8),
      max_wait_(clock.cycles_in(params.max_wait)) {}

void Resizer::list_held(std::vector<ByteRange>& held) const {
    if (word_.size() != 0) {
        held.push_back(word_.names);
    }
}

Cycle Resizer::tick(Cycle cycle) {
    relay_.pass_requests();
    // Later trace waits while a flush empties the word, so that the flush has an end.
    const Beat* next = relay_.input_flushed() ? nullptr : in.front();
    if (next != nullptr && !word_can_take(*next)) {
        close_word();
    }
    const bool sent = send_from_word();
    if (next != nullptr && !closed_) {
        add_to_word(*next, cycle);
        in.pop();
    }
    if (relay_.input_flushed() || cycle >= closes_at_) {
        close_word();
    }
    if (!sent) {
        send_from_word();
    }
    if (relay_.input_flushed() && word_.size() == 0) {
        relay_.acknowledge_flush();
    }
    if ((closed_ || !in.empty()) && !out.waiting()) {
        return cycle + one_cycle;
    }
    return closed_ || word_.size() == 0 ? asleep : closes_at_;
}

bool Resizer::word_can_take(const Beat& beat) const {
    return beat.id == word_.id && word_.names.is_continued_by(beat.names) && word_.size() + beat.size() <= out_bytes_;
}

void Resizer::add_to_word(const Beat& beat, Cycle cycle) {
    closes_at_ = max_wait_ == Cycle{} ? Cycle::never() : cycle + max_wait_;
    if (word_.size() == 0) {
        word_ = beat;
    } else {
        std::copy_n(beat.data.begin(), beat.size(), word_.data.begin() + word_.size());
        word_.names.size += beat.size();
    }
    if (beat.size() < in_bytes_ || word_.size() >= out_bytes_) {
        close_word();
    }
}

bool Resizer::send_from_word() {
    if (!closed_ || !out.can_send()) {
        return false;
    }
    const std::uint32_t count = std::min(word_.size(), out_bytes_);
    out.send(word_.part(0, count));
    word_ = word_.part(count, word_.size() - count);
    closed_ = word_.size() != 0;
    return true;
}

}  // namespace tracefab
