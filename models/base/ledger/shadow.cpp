#include "tracefab/base/ledger/shadow.hpp"

#include <numeric>
#include <utility>

#include "tracefab/base/ledger/ledger.hpp"

namespace tracefab {
namespace {

std::uint64_t total_payload(std::span<const std::uint8_t> payloads) {
    return std::accumulate(payloads.begin(), payloads.end(), 0U);
}

}  // namespace

std::uint64_t Shadow::Page::payload_of(std::size_t first, std::size_t frames) const {
    return ranges.empty() ? 0 : total_payload(std::span(payloads).subspan(first, frames));
}

void Shadow::Page::append_to(FrameNames& names, std::size_t first, std::size_t frames) const {
    const auto part = std::span(payloads).subspan(first, frames);
    names.payloads.insert(names.payloads.end(), part.begin(), part.end());
    visit_part(ranges, payload_of(0, first), total_payload(part),
               [&names](const ByteRange& range) { append_range(names.ranges, range); });
}

template <class Visit>
void Shadow::for_each_page(Address address, std::uint64_t frames, Visit&& visit) {
    for (std::uint64_t frame = raw(address) / frame_size; frames != 0;) {
        const std::size_t first = frame % frames_per_page;
        const std::size_t count = std::min<std::uint64_t>(frames, frames_per_page - first);
        const auto page = pages_.try_emplace(frame / frames_per_page).first;
        visit(page->second, first, count);
        // A FIFO empties its page after every frame; keeping it until the end is passed saves an allocation each time.
        if (page->second.ranges.empty() && first + count == frames_per_page) {
            pages_.erase(page);
        }
        frame += count;
        frames -= count;
    }
}

void Shadow::splice(Page& page, std::size_t first, std::size_t frames, std::span<const ByteRange> ranges,
                    std::uint64_t skip, std::uint64_t count) {
    const auto keep = [this](const ByteRange& range) { append_range(spliced_, range); };
    const std::uint64_t before = page.payload_of(0, first);
    spliced_.clear();
    visit_part(page.ranges, 0, before, keep);
    visit_part(ranges, skip, count, keep);
    visit_part(page.ranges, before + page.payload_of(first, frames), frames_per_page * frame_size, keep);
    page.ranges = spliced_;
}

void Shadow::put(Address address, const FrameNames& names, Loss overwritten) {
    std::span<const std::uint8_t> payloads = names.payloads;
    std::span<const ByteRange> ranges = names.ranges;
    std::uint64_t skip = 0;
    for_each_page(address, payloads.size(), [&](Page& page, std::size_t first, std::size_t frames) {
        if (const std::uint64_t old = page.payload_of(first, frames); old != 0) {
            visit_part(page.ranges, page.payload_of(0, first), old,
                       [&](const ByteRange& range) { ledger_.lose(range, overwritten); });
        }
        const std::uint64_t count = total_payload(payloads.first(frames));
        splice(page, first, frames, ranges, skip, count);
        std::copy_n(payloads.begin(), frames, page.payloads.begin() + first);
        payloads = payloads.subspan(frames);
        for (skip += count; !ranges.empty() && skip >= ranges.front().size; ranges = ranges.subspan(1)) {
            skip -= ranges.front().size;
        }
    });
}

void Shadow::put_for(const char* sink, Address address, const FrameNames& names, Loss overwritten) {
    if (custodian_ != nullptr) {
        custodian_->take_written(sink, Address{round_down(raw(address), frame_size)}, names, overwritten);
    } else {
        put(address, names, overwritten);
    }
}

void Shadow::take(Address address, std::uint64_t frames, FrameNames& names) {
    for_each_page(address, frames, [&](Page& page, std::size_t first, std::size_t count) {
        page.append_to(names, first, count);
        splice(page, first, count, {}, 0, 0);
        std::fill_n(page.payloads.begin() + first, count, 0);
    });
}

void Shadow::copy(Address address, std::uint64_t frames, FrameNames& names) {
    for_each_page(address, frames, [&](const Page& page, std::size_t first, std::size_t count) {
        page.append_to(names, first, count);
        visit_part(page.ranges, page.payload_of(0, first), page.payload_of(first, count),
                   [this](const ByteRange& range) { ledger_.copy(range); });
    });
}

void Shadow::lose(Address address, std::uint64_t frames, Loss cause) {
    // Buffers are large and mostly untouched, so only the pages that exist are visited.
    const std::uint64_t begin = raw(address) / frame_size;
    const std::uint64_t end = begin + frames;
    FrameNames names;
    for (auto page = pages_.lower_bound(begin / frames_per_page);
         page != pages_.end() && page->first * frames_per_page < end;) {
        const std::uint64_t page_begin = (page++)->first * frames_per_page;
        const std::uint64_t first = std::max(begin, page_begin);
        names.clear();
        take(Address{first * frame_size}, std::min(end, page_begin + frames_per_page) - first, names);
        for (const ByteRange& range : names.ranges) {
            ledger_.lose(range, cause);
        }
    }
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
    for (const auto& [number, page] : pages_) {
        for (const ByteRange& range : page.ranges) {
            append_range(held, range);
        }
    }
    held.insert(held.end(), read_out_.ranges.begin(), read_out_.ranges.end());
}

}  // namespace tracefab
