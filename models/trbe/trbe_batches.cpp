// What the TRBE can promise and do ahead of time.
#include <algorithm>
#include <array>
#include <bit>

#include "tracefab/trbe/trbe.hpp"

namespace tracefab {

[[gnu::flatten]] Cycle Trbe::advance(Cycle first, Cycle last) {
    if (!is_steady() || writer_.waits() || !writer_.send_rest(first, last, axi.target().answers_ahead())) {
        return next_edge();
    }
    while (next_write().bytes == 0) {
        if (in.awaits(last)) {
            in.pull(Promise::of(fifo_.capacity() - fifo_.size(), last));
        }
        Beats beats = in.offer(first, last);
        const std::uint64_t wanted = params_.burst_size - raw(next_address()) % params_.burst_size - fifo_.size();
        const auto completing =
            std::ranges::find_if(beats.stamps, [&](const BeatStamp& beat) { return beat.end - beats.begin >= wanted; });
        const std::size_t before = completing - beats.stamps.begin();
        const bool writes = before != beats.count() && completing->end - beats.begin < limit_ - pointer_ &&
                            can_write_ahead(completing->edge);
        beats.keep(before + (writes ? 1 : 0));
        if (beats.empty()) {
            break;
        }
        collect(beats.data, beats.names());
        in.take(beats);
        if (writes) {
            start_write();
            writer_.send(beats.last_edge(), last);
        }
    }
    follow_state();
    return next_edge();
}

bool Trbe::is_steady() const {
    return is_collecting() && owed_ == 0 && stretches_.size() <= 1 && raw(next_address()) % params_.burst_size == 0 &&
           next_address() + fifo_.size() == pointer_ && pointer_ < limit_ && !is_counting_down() && !has_met_doubt_ &&
           !errata_.corrupt_data && !spoils_next_write_;
}

bool Trbe::can_write_ahead(Cycle edge) {
    AxiAssurance& target = axi.target();
    if (!walk_.translates(next_address()) || !target.answers_ahead() ||
        !axi.is_sure_of(walk_.physical(next_address()), params_.burst_size)) {
        return false;
    }
    for (target.answer_through(edge); response_due() <= edge; target.answer_through(edge)) {
        take_response(response_due());
    }
    return writer_.can_start() && writer_.free_from() <= edge && target.takes_run(edge, params_.memory_width / 8);
}

void Trbe::survey() {
    // A short capture pays for a short look, and a long one gets long batches.
    constexpr std::uint64_t longest_reach = 256 * trbe::granule;
    if (has_met_doubt_ || sure_end_ >= limit_ || (sure_end_ > pointer_ && sure_end_ - pointer_ > survey_reach_ / 2)) {
        return;
    }
    survey_reach_ = std::min(2 * survey_reach_, longest_reach);
    for (; sure_end_ < limit_ && sure_end_ < pointer_ + survey_reach_; sure_end_ = sure_end_ + trbe::granule) {
        for (survey_.begin(sure_end_); survey_.wanted();) {
            std::array<std::uint8_t, vmsa::Descriptor::size> word{};
            const Address entry = *survey_.wanted();
            const bool is_read = axi.is_sure_of(entry, word.size()) && axi.peek(entry, word);
            survey_.take(is_read ? std::optional(std::bit_cast<std::uint64_t>(word)) : std::nullopt);
        }
        if (survey_.fault() || !axi.is_sure_of(survey_.physical(sure_end_), trbe::granule)) {
            has_met_doubt_ = true;
            return;
        }
    }
}

std::uint64_t Trbe::bytes_before_interrupt() const {
    if (!is_collecting()) {
        return fifo_.empty() && writer_.idle() ? UINT64_MAX : 0;
    }
    const bool may_trigger = trbe::trigger_mode.get(registers_[trbe::limitr]) <= trbe::trigger_interrupts;
    return has_met_doubt_ || may_trigger ? 0 : std::max(sure_end_, pointer_) - pointer_;
}

void Trbe::follow_state() {
    if (is_collecting()) {
        survey();
    }
    const std::uint64_t bytes = bytes_before_interrupt();
    interrupt_.give_notice(bytes == UINT64_MAX ? Cycle::never() : Cycle{bytes / (params_.width / 8)});
    axi.set_dormant(!is_enabled() && is_idle());
}

}  // namespace tracefab
