#include "tracefab/links/resizer.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace tracefab {
namespace {

constexpr Cycle no_limit{1ULL << 62U};

}  // namespace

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
    : Batched(name, clock),
      in_bytes_(checked(this->name(), params).in_width / 8),
      out_bytes_(params.out_width / 8),
      max_wait_(params.max_wait == Time{} ? no_limit : clock.cycles_in(params.max_wait)) {}

void Resizer::list_held(std::vector<ByteRange>& held) const {
    if (word_.size != 0) {
        held.push_back(word_);
    }
}

void Resizer::on_reset(Loss cause) {
    if (word_.size != 0) {
        lose(std::exchange(word_, {}), cause);
    }
    bytes_.clear();
    closed_at_ = Cycle::never();
    relay_.reset();
}

Cycle Resizer::step(Cycle cycle) {
    relay_.pass_requests();
    // Later trace waits while a flush empties the word, so that the flush has an end.
    if (!relay_.input_flushed()) {
        move(cycle, cycle);
    }
    if (relay_.input_flushed()) [[unlikely]] {
        closed_at_ = is_open() ? cycle : closed_at_;
        send_word(cycle, cycle);
        if (word_.size == 0) {
            relay_.acknowledge_flush();
        }
    }
    return next_edge();
}

Cycle Resizer::advance(Cycle first, Cycle last) {
    while (move(first, last) && !out.has_spent_promise()) {
    }
    out.rest_until(std::min(in.next_due(), is_open() ? closes_at_ : closed_at_), last);
    return next_edge();
}

Cycle Resizer::next_edge() const {
    if (is_closed()) {
        return out.next_try(closed_at_);
    }
    return std::min(in.due(), is_open() && max_wait_ != no_limit ? closes_at_ : asleep);
}

Promise Resizer::promise() const {
    if (in_bytes_ > out_bytes_ || is_closed()) {
        return {};
    }
    return out.promise_from(std::min(in.next_due(), is_open() ? closes_at_ : Cycle::never())).less_a_beat();
}

[[gnu::flatten]] bool Resizer::move(Cycle first, Cycle last) {
    send_word(first, last);
    if (is_closed()) {
        return false;
    }
    if (in.awaits(last)) {
        in.pull(promise());
    }
    Beats beats = in.offer(first, last);
    if (is_open() && beats.empty() && closes_at_ <= last && closes_at_ < in.next_due()) {
        closed_at_ = closes_at_;
    } else if (is_open() && !beats.empty() && (beats.id != id_ || !word_.is_continued_by(beats.names()))) {
        closed_at_ = std::min(closes_at_, beats.first_edge());
    }
    send_word(first, last);
    if (is_closed() || beats.empty()) {
        return false;
    }
    if (in_bytes_ <= out_bytes_ && out.keep_prompt(beats, is_open() ? closes_at_ : Cycle::never(), last)) {
        PromptTimer timer = out.begin_prompt(beats.count() + 1);
        return gather(timer, beats, last);
    }
    return gather(out.begin(last), beats, last);
}

void Resizer::send_word(Cycle first, Cycle last) {
    if (is_closed()) {
        std::uint32_t held = word_.size;
        send(out.begin(last), held, std::max(first, std::exchange(closed_at_, Cycle::never())));
        finish(held);
    }
}

template <class Timer>
bool Resizer::send(Timer& timer, std::uint32_t& held, Cycle from) {
    do {
        const Cycle edge = timer.chance(from);
        if (edge == Cycle::never()) [[unlikely]] {
            closed_at_ = from;
            return false;
        }
        const std::uint32_t size = std::is_same_v<Timer, PromptTimer> ? held : std::min(held, out_bytes_);
        timer.add(edge, size);
        held -= size;
    } while (held != 0);
    return true;
}

template <class Timer>
bool Resizer::gather(Timer& timer, Beats& beats, Cycle last) {
    constexpr bool is_prompt = std::is_same_v<Timer, PromptTimer>;
    const std::uint32_t in_bytes = in_bytes_;
    const std::uint32_t out_bytes = out_bytes_;
    const Cycle max_wait = max_wait_;
    std::uint32_t held = word_.size;
    Cycle taken = closes_at_ - max_wait;
    std::uint32_t end = beats.begin;
    BeatStamp* beat = beats.stamps.data();
    for (const BeatStamp* const past = beat + beats.count(); beat != past;) {
        const std::uint32_t size = beat->end - end;
        const Cycle due = is_prompt ? beat->edge : std::max(beat->edge, taken + one_cycle);
        if (!is_prompt && due > last) [[unlikely]] {
            break;
        }
        if (held != 0 && (due - taken > max_wait || held + size > out_bytes)) [[unlikely]] {
            if (!send(timer, held, std::min(due, taken + max_wait))) {
                break;
            }
        }
        // A beat can enter on the edge on which the word before it leaves.
        taken = is_prompt ? due : beat->edge = std::max(due, timer.free_from() - one_cycle);
        end = beat++->end;
        held += size;
        if ((size < in_bytes || held >= out_bytes) && !send(timer, held, taken)) {
            break;
        }
    }
    closes_at_ = taken + max_wait;
    out.follow(timer);
    beats.keep(beat - beats.stamps.data());
    if (!beats.empty()) {
        word_.offset = beats.offset - word_.size;
        word_.size += beats.size();
        word_.encoder = beats.encoder;
        id_ = beats.id;
        push_bytes(bytes_, beats.data, beats.size());
        in.take(beats);
    }
    finish(held);
    return !beats.empty();
}

void Resizer::finish(std::uint32_t held) {
    const std::uint32_t sent = word_.size - held;
    out.finish(id_, word_.part(0, sent), bytes_.begin());
    word_.offset += sent;
    word_.size = held;
    bytes_.pop(sent);
}

}  // namespace tracefab
