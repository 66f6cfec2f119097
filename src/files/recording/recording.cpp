#include "files/recording/recording.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tracefab {
namespace {

/// The index of the last mark below `retired`, or zero. Marks rise about evenly, so a search that widens from a guess
/// touches less memory than one that halves them all.
std::size_t last_below(std::span<const std::uint64_t> marks, std::uint64_t retired) {
    const std::uint64_t even_step = (marks.back() - marks.front()) / marks.size() + 1;
    std::size_t low = std::min((std::max(retired, marks.front()) - marks.front()) / even_step, marks.size() - 1);
    std::size_t high = low + 1;
    for (std::size_t step = 4; low != 0 && marks[low] >= retired; step *= 2) {
        high = std::exchange(low, low - std::min(low, step));
    }
    for (std::size_t step = 4; high != marks.size() && marks[high] < retired; step *= 2) {
        low = std::exchange(high, std::min(high + step, marks.size()));
    }
    const std::span between = marks.subspan(low + 1, high - low - 1);
    return low + (std::ranges::lower_bound(between, retired) - between.begin());
}

}  // namespace

PathTable::PathTable(std::vector<CpuEvent> distinct_blocks, std::span<const Extension> extensions)
    : blocks(std::move(distinct_blocks)), paths(extensions.size() + blocks.size()), block_numbers(blocks.size()) {
    std::iota(block_numbers.begin(), block_numbers.end(), 0);
    for (const Number number : block_numbers) {
        paths[extensions.size() + number] = {block(number).count, number, 1};
    }
    for (std::size_t path = extensions.size(); path-- > 0;) {
        const Extension& extension = extensions[path];
        Path& longer = paths[path] = extension.shorter ? paths[*extension.shorter] : Path{};
        longer.size += Extension::size;
        for (const Number number : extension.blocks) {
            longer.instructions += paths[extensions.size() + number].instructions;
        }
    }
    // A path shares the numbers of one that extends it. Until it has a place, its `first` is zero.
    auto end = static_cast<std::uint32_t>(blocks.size());
    std::vector<Number> unextended;
    for (std::size_t path = 0; path < extensions.size(); ++path) {
        if (paths[path].first == 0) {
            paths[path].first = std::exchange(end, end + paths[path].size);
            unextended.push_back(static_cast<Number>(path));
        }
        if (const std::optional<Number> shorter = extensions[path].shorter) {
            paths[*shorter].first = paths[path].first;
        }
    }
    block_numbers.resize(end + longest_path);
    for (const Number whole : unextended) {
        auto place = block_numbers.begin() + paths[whole].first + paths[whole].size;
        for (std::optional<Number> path = whole; path; path = extensions[*path].shorter) {
            place = std::ranges::copy_backward(extensions[*path].blocks, place).out;
        }
    }
}

bool RecordedChunk::find_places(std::uint64_t first_instruction) {
    const std::span paths(table->paths);
    marks.assign(divide_up(order.size(), paths_per_mark) + 1, first_instruction);
    for (std::size_t group = 0; group + 1 < marks.size(); ++group) {
        const auto rest = std::span(order).subspan(group * paths_per_mark);
        std::uint64_t retired = marks[group];
        for (const PathTable::Number path : rest.first(std::min(rest.size(), paths_per_mark))) {
            retired += paths[path].instructions;
        }
        marks[group + 1] = retired;
    }
    trap_positions.clear();
    return std::ranges::all_of(traps, [this](const RecordedTrap& trap) {
        const Place place = place_after(trap.retired);
        trap_positions.push_back(static_cast<std::uint32_t>(place.position));
        return place.retired == trap.retired;
    });
}

RecordedChunk::Place RecordedChunk::place_after(std::uint64_t retired) const {
    const std::size_t group = last_below(marks, retired);
    Place place{std::min(group * paths_per_mark, order.size()), marks[group]};
    // They are seldom in the host's cache, and the loop would wait for one after the other.
    for (std::size_t position = place.position; position < std::min(place.position + paths_per_mark, order.size());
         ++position) {
        __builtin_prefetch(&table->paths[order[position]]);
    }
    for (; place.position < order.size(); ++place.position) {
        const std::uint64_t next = place.retired + table->paths[order[place.position]].instructions;
        if (next > retired) {
            break;
        }
        place.retired = next;
    }
    return place;
}

std::uint64_t RecordedChunk::retired_before(std::size_t position) const {
    std::uint64_t retired = marks[position / paths_per_mark];
    for (std::size_t earlier = round_down(position, paths_per_mark); earlier < position; ++earlier) {
        retired += table->paths[order[earlier]].instructions;
    }
    return retired;
}

}  // namespace tracefab
