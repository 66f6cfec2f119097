#include "files/recording/recording.hpp"

#include <algorithm>

namespace tracefab {
namespace {

std::uint64_t instructions_at(const RecordedChunk& chunk, std::size_t position) {
    const auto* block = std::get_if<Block>(&chunk.events[chunk.order[position]]);
    return block != nullptr ? block->count : 0;
}

}  // namespace

RecordedChunk::Place RecordedChunk::place_after(std::uint64_t retired) const {
    const std::size_t group = std::lower_bound(marks.begin() + 1, marks.end(), retired) - marks.begin() - 1;
    Place place{std::min(group * events_per_mark, order.size()), marks[group]};
    for (; place.retired < retired && place.position < order.size(); ++place.position) {
        const std::uint64_t next = place.retired + instructions_at(*this, place.position);
        if (next > retired) {
            break;
        }
        place.retired = next;
    }
    return place;
}

std::uint64_t RecordedChunk::retired_before(std::size_t position) const {
    std::uint64_t retired = marks[position / events_per_mark];
    for (std::size_t earlier = round_down(position, events_per_mark); earlier < position; ++earlier) {
        retired += instructions_at(*this, earlier);
    }
    return retired;
}

}  // namespace tracefab
