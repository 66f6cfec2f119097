#include "tracefab/base/ledger/shadow.hpp"

#include <iterator>
#include <utility>

#include "tracefab/base/ledger/ledger.hpp"
#include "tracefab/base/ledger/name_log.hpp"

namespace tracefab {
namespace {

std::uint64_t frame_at(Address address) {
    return raw(address) / frame_size;
}

/// Some frames of a log, and where they lie.
struct LoggedFrames {
    const std::shared_ptr<NameLog>& log;
    std::uint32_t in_log;
    std::uint32_t count;
    std::uint64_t begin;

    template <class Visit>
    void visit_names(Visit&& visit) const {
        log->visit_by_encoder(in_log, count, visit);
    }
};

/// Appends the names of consecutive frames, of which some may have none.
class NameGatherer {
public:
    NameGatherer(std::uint64_t begin, std::uint64_t frames, FrameNames& names)
        : names_(names), begin_(begin), first_payload_(names.payloads.size()) {
        names.payloads.resize(first_payload_ + frames);
    }

    void operator()(const LoggedFrames& part) const {
        std::ranges::copy(part.log->payloads(part.in_log, part.count),
                          &names_.payloads[first_payload_ + (part.begin - begin_)]);
        std::vector<ByteRange>& ranges = names_.ranges;
        // As append_range(), but for ranges that mostly do not join.
        part.log->visit_in_order(part.in_log, part.count, [&ranges](const ByteRange& range) {
            if (ranges.empty() || ranges.back().is_continued_by(range)) {
                append_range(ranges, range);
            } else {
                ranges.emplace_back() = range;
            }
        });
    }

private:
    FrameNames& names_;
    std::uint64_t begin_;
    std::size_t first_payload_;
};

}  // namespace

void Shadow::Extent::cut_before(std::uint64_t frame) const {
    const auto cut = static_cast<std::uint32_t>(frame - std::exchange(begin, frame));
    frames -= cut;
    in_log += cut;
}

Shadow::Extents::const_iterator Shadow::first_ending_after(std::uint64_t frame) const {
    const auto later = extents_.upper_bound({.begin = frame});
    return later != extents_.begin() && std::prev(later)->end() > frame ? std::prev(later) : later;
}

template <class Visit>
void Shadow::visit_extents(std::uint64_t begin, std::uint64_t frames, Visit&& visit) const {
    const std::uint64_t end = begin + frames;
    for (auto extent = first_ending_after(begin); frames != 0 && extent != extents_.end() && extent->begin < end;
         ++extent) {
        const std::uint64_t first = std::max(begin, extent->begin);
        visit(LoggedFrames{extent->log, static_cast<std::uint32_t>(extent->in_log + (first - extent->begin)),
                           static_cast<std::uint32_t>(std::min(end, extent->end()) - first), first});
    }
}

[[gnu::noinline]] void Shadow::move_cursor(std::uint64_t frame) {
    cursor_ = frame;
    after_cursor_ = first_ending_after(frame);
    if (after_cursor_ != extents_.end() && after_cursor_->begin < frame) {
        Extent front = *after_cursor_;
        front.frames = static_cast<std::uint32_t>(frame - front.begin);
        after_cursor_->cut_before(frame);
        extents_.insert(after_cursor_, std::move(front));
    }
    before_cursor_ = after_cursor_ != extents_.begin() ? &*std::prev(after_cursor_) : nullptr;
}

template <class Visit>
void Shadow::remove(std::uint64_t begin, std::uint64_t frames, Visit&& visit) {
    if (begin != cursor_) {
        move_cursor(begin);
    }
    cursor_ += frames;
    while (after_cursor_ != extents_.end() && after_cursor_->begin < cursor_) {
        const Extent& extent = *after_cursor_;
        const auto count = static_cast<std::uint32_t>(std::min(cursor_, extent.end()) - extent.begin);
        visit(LoggedFrames{extent.log, extent.in_log, count, extent.begin});
        if (count == extent.frames) {
            after_cursor_ = extents_.erase(after_cursor_);
        } else {
            extent.cut_before(cursor_);
        }
    }
}

[[gnu::noinline]] void Shadow::begin_extent(std::uint64_t frame) {
    // A sink that has moved on to another page goes on in its log. One whose log another sink has used gets its own.
    if (!newest_log_ || newest_log_->is_full() || (before_cursor_ != nullptr && before_cursor_->end() == frame)) {
        newest_log_ = std::make_shared<NameLog>(newest_log_ ? newest_log_->turns() * 9 / 8 : 0);
    }
    before_cursor_ = &*extents_.insert(after_cursor_, {frame, 0, newest_log_->frames(), newest_log_});
}

[[gnu::flatten]] void Shadow::put(Address address, const FrameNames& names, Loss overwritten) {
    lose(address, names.payloads.size(), overwritten);
    NameReader reader(names.ranges);
    for (std::span<const std::uint8_t> payloads = names.payloads; !payloads.empty();) {
        const std::uint64_t frame = cursor_ - payloads.size();
        if (const Extent* last = before_cursor_; last == nullptr || last->end() != frame ||
                                                 last->in_log + last->frames != last->log->frames() ||
                                                 last->log->is_full()) {
            begin_extent(frame);
        }
        const std::uint32_t count = before_cursor_->log->append(payloads, reader);
        before_cursor_->frames += count;
        payloads = payloads.subspan(count);
    }
}

void Shadow::put_for(const char* sink, Address address, const FrameNames& names, Loss overwritten) {
    if (custodian_ != nullptr) {
        custodian_->take_written(sink, Address{round_down(raw(address), frame_size)}, names, overwritten);
    } else {
        put(address, names, overwritten);
    }
}

void Shadow::put_bytes_for(const char* sink, Address address, const FrameNames& names, Loss overwritten) {
    const auto before = static_cast<std::uint32_t>(raw(address) % frame_size);
    if (custodian_ != nullptr) {
        custodian_->take_written(sink, address, names, overwritten);
        return;
    }
    if (before == 0) {
        put(address, names, overwritten);
        return;
    }
    FrameNames old;
    take(address, 1, old);
    FrameNames joined{.payloads = {static_cast<std::uint8_t>(before + names.payloads.front())}};
    visit_part(old.ranges, 0, before, [&joined](const ByteRange& range) { joined.ranges.push_back(range); });
    visit_part(old.ranges, before, frame_size, [&](const ByteRange& range) { ledger_.lose(range, overwritten); });
    append_range(joined.ranges, {.size = before - std::min<std::uint32_t>(before, old.payloads.front())});
    joined.ranges.insert(joined.ranges.end(), names.ranges.begin(), names.ranges.end());
    put(address, joined, overwritten);
}

[[gnu::flatten]] void Shadow::take(Address address, std::uint64_t frames, FrameNames& names) {
    remove(frame_at(address), frames, NameGatherer(frame_at(address), frames, names));
}

void Shadow::copy(Address address, std::uint64_t frames, FrameNames& names) {
    const NameGatherer gather(frame_at(address), frames, names);
    visit_extents(frame_at(address), frames, [&](const LoggedFrames& part) {
        gather(part);
        part.visit_names([this](const ByteRange& range) { ledger_.copy(range); });
    });
}

void Shadow::copy(Address from, std::uint64_t frames, Address to, Loss overwritten) {
    std::vector<Extent> copies;
    visit_extents(frame_at(from), frames, [&](const LoggedFrames& part) {
        copies.push_back({part.begin - frame_at(from) + frame_at(to), part.count, part.in_log, part.log});
        part.visit_names([this](const ByteRange& range) { ledger_.copy(range); });
    });
    lose(to, frames, overwritten);
    for (Extent& extent : copies) {
        before_cursor_ = &*extents_.insert(after_cursor_, std::move(extent));
    }
}

void Shadow::lose(Address address, std::uint64_t frames, Loss cause) {
    remove(frame_at(address), frames, [this, cause](const LoggedFrames& part) {
        part.visit_names([this, cause](const ByteRange& range) { ledger_.lose(range, cause); });
    });
}

void Shadow::read_out(Address address) {
    copy(address, 1, read_out_);
    if (!ledger_.follows_software()) {
        for (const ByteRange& range : take_read_out().ranges) {
            ledger_.deliver(range);
        }
    }
}

FrameNames Shadow::take_read_out() {
    return std::exchange(read_out_, {});
}

void Shadow::list_held(std::vector<ByteRange>& held) const {
    for (const Extent& extent : extents_) {
        extent.log->visit_by_encoder(extent.in_log, extent.frames,
                                     [&held](const ByteRange& range) { append_range(held, range); });
    }
    held.insert(held.end(), read_out_.ranges.begin(), read_out_.ranges.end());
}

}  // namespace tracefab
