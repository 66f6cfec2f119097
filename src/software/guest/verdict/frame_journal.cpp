#include "software/guest/verdict/frame_journal.hpp"

#include <algorithm>

#include "host/lists.hpp"

namespace tracefab::guest {
namespace {

void append_names(FrameNames& to, const FrameNames& from, std::uint64_t first, std::uint64_t count) {
    const auto payloads = std::span(from.payloads).subspan(first, count);
    to.payloads.insert(to.payloads.end(), payloads.begin(), payloads.end());
    visit_part(from.ranges, sum_of(std::span(from.payloads).first(first)), sum_of(payloads),
               [&to](const ByteRange& range) { append_range(to.ranges, range); });
}

}  // namespace

void FrameJournal::append(ByteView frames, const FrameNames& names, std::optional<Address> address) {
    for (std::uint64_t done = 0; done < names.payloads.size();) {
        const std::uint64_t held = open_.names.payloads.size();
        const std::uint64_t count = std::min(names.payloads.size() - done, frames_in_chunk - held);
        if (address) {
            const Placement next{held, *address + done * frame_size};
            const Placement* last = open_.placements.empty() ? nullptr : &open_.placements.back();
            if (last == nullptr || last->address + (held - last->frame) * frame_size != next.address) {
                open_.placements.push_back(next);
            }
        }
        const ByteView part = frames.subspan(done * frame_size, count * frame_size);
        open_.frames.insert(open_.frames.end(), part.begin(), part.end());
        append_names(open_.names, names, done, count);
        done += count;
        if (held + count == frames_in_chunk) {
            seal();
        }
    }
}

void FrameJournal::seal() {
    const TemporaryFile& file = file_ ? *file_ : file_.emplace(TemporaryFile::Kind::OnDisk);
    const auto write = [&file](auto& items) {
        const off_t position = file.append(std::as_bytes(std::span(items)));
        items.clear();
        return position;
    };
    starts_.push_back({write(open_.frames), static_cast<std::uint32_t>(open_.names.ranges.size()),
                       static_cast<std::uint32_t>(open_.placements.size())});
    write(open_.names.payloads);
    write(open_.names.ranges);
    write(open_.placements);
}

const FrameJournal::Chunk& FrameJournal::chunk_of(std::uint64_t frame) {
    const std::size_t number = frame / frames_in_chunk;
    if (number == starts_.size()) {
        return open_;
    }
    if (std::exchange(loaded_number_, number) != number) {
        const Stored& stored = starts_.at(number);
        off_t position = stored.position;
        const auto read = [&](auto& items, std::size_t count) {
            items.resize(count);
            const auto bytes = std::as_writable_bytes(std::span(items));
            file_->read(std::exchange(position, position + std::ssize(bytes)), bytes);
        };
        read(loaded_.frames, frames_in_chunk * frame_size);
        read(loaded_.names.payloads, frames_in_chunk);
        read(loaded_.names.ranges, stored.ranges);
        read(loaded_.placements, stored.placements);
    }
    return loaded_;
}

ByteView FrameJournal::frames_from(std::uint64_t first) {
    return ByteView(chunk_of(first).frames).subspan(first % frames_in_chunk * frame_size);
}

FrameNames FrameJournal::names_of(std::uint64_t first, std::uint64_t count) {
    const FrameNames& all = chunk_of(first).names;
    FrameNames names;
    append_names(names, all, first % frames_in_chunk, std::min(count, all.payloads.size() - first % frames_in_chunk));
    return names;
}

std::optional<Address> FrameJournal::address_of(std::uint64_t frame) {
    const std::vector<Placement>& placements = chunk_of(frame).placements;
    const auto later = std::ranges::upper_bound(placements, frame % frames_in_chunk, {}, &Placement::frame);
    if (later == placements.begin()) {
        return std::nullopt;
    }
    return later[-1].address + (frame % frames_in_chunk - later[-1].frame) * frame_size;
}

}  // namespace tracefab::guest
