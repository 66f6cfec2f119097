#include "files/recording/path_finder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "files/recording/layout.hpp"
#include "host/lists.hpp"

namespace tracefab::recording {
namespace {

constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
constexpr std::size_t fewest_slots = 256;
constexpr std::size_t step_size = PathTable::Extension::size;

auto blocks_in(std::uint64_t step) {
    return std::bit_cast<std::array<PathTable::Number, step_size>>(step);
}

std::uint32_t hash_with(std::uint32_t hash, std::uint64_t step) {
    const WideUnsigned product = WideUnsigned{step + 1} * golden_ratio;
    return std::rotl(hash, 5) + static_cast<std::uint32_t>((product >> 64U) ^ (product >> 32U));
}

}  // namespace

inline PathFinder::Number& PathFinder::slot_of(const Block& block) {
    const std::uint64_t hash = (raw(block.start) * golden_ratio + raw(block.next)) * golden_ratio;
    const std::size_t last_slot = block_slots_.size() - 1;
    for (std::size_t slot = hash >> 40U;; ++slot) {
        Number& number = block_slots_[slot & last_slot];
        if (number == none || blocks_[number] == block) {
            return number;
        }
    }
}

void PathFinder::grow_block_slots() {
    block_slots_.assign(std::max(block_slots_.size() * 4, fewest_slots), none);
    for (std::size_t number = 0; number < blocks_.size(); ++number) {
        slot_of(blocks_[number]) = static_cast<Number>(number);
    }
}

PathFinder::Number PathFinder::number_of(const Block& block) {
    if (blocks_.size() * 4 >= block_slots_.size()) [[unlikely]] {
        grow_block_slots();
    }
    Number& number = slot_of(block);
    if (number == none) [[unlikely]] {
        if (blocks_.size() == most_blocks) {
            return none;
        }
        number = static_cast<Number>(blocks_.size());
        blocks_.push_back(block);
        single_paths_.push_back({.instructions = block.count, .size = 1});
    }
    return number;
}

inline PathFinder::Path& PathFinder::put(Number number, Order& order) {
    Path& ended = number < none ? single_paths_[number] : longer_paths_[first_longer_path - number];
    order.paths.push_back(number);
    order.instructions += ended.instructions;
    return ended;
}

inline PathFinder::Number PathFinder::find_extension(Number shorter, Step step, std::uint32_t hash) const {
    for (std::size_t slot = hash;; ++slot) {
        const Number number = path_slots_[slot & (path_slots_.size() - 1)];
        if (number == none) {
            return none;
        }
        if (const Path& path = longer_paths_[first_longer_path - number];
            path.last_step == step && path.shorter == shorter) {
            return number;
        }
    }
}

std::size_t PathFinder::follow(std::span<const Number> blocks, Order& order, std::size_t most_paths) {
    // The fuller the table is, the more an extension must promise.
    const std::size_t uses_needed = 16 + longer_paths_.size() / 512;
    Number open = open_;
    std::uint32_t hash = open_hash_;
    std::size_t size = open != none ? longer_paths_[first_longer_path - open].size : 0;
    std::size_t taken = 0;
    while (taken + step_size <= blocks.size()) {
        Step step = 0;
        std::memcpy(&step, &blocks[taken], sizeof(step));
        hash = hash_with(hash, step);
        if (const Number longer = size < PathTable::longest_path ? find_extension(open, step, hash) : none;
            longer != none) [[likely]] {
            open = longer;
            size += step_size;
            taken += step_size;
            continue;
        }
        Path& used = put(open != none ? open : blocks[taken++], order);
        if (++used.uses >= uses_needed && used.size < PathTable::longest_path) [[unlikely]] {
            used.uses = 0;
            extend(open, step);
        }
        open = none;
        hash = 0;
        size = 0;
        if (order.paths.size() >= most_paths || is_full_of_paths()) [[unlikely]] {
            break;
        }
    }
    open_ = open;
    open_hash_ = hash;
    return taken;
}

void PathFinder::finish(std::span<const Number> blocks, Order& order) {
    if (open_ != none) {
        put(open_, order);
    }
    for (const Number block : blocks) {
        put(block, order);
    }
    open_ = none;
    open_hash_ = 0;
}

void PathFinder::extend(Number shorter, Step step) {
    Path longer = shorter != none ? longer_paths_[first_longer_path - shorter] : Path{};
    longer.last_step = step;
    longer.hash = hash_with(longer.hash, step);
    longer.shorter = shorter;
    longer.size += step_size;
    for (const Number block : blocks_in(step)) {
        longer.instructions += blocks_[block].count;
    }
    longer_paths_.push_back(longer);

    std::size_t entered = longer_paths_.size() - 1;
    if (longer_paths_.size() * 8 > path_slots_.size()) {
        path_slots_.assign(std::max(path_slots_.size() * 2, fewest_slots), none);
        entered = 0;
    }
    for (; entered < longer_paths_.size(); ++entered) {
        enter_path(entered);
    }
}

void PathFinder::enter_path(std::size_t index) {
    const std::size_t last_slot = path_slots_.size() - 1;
    std::size_t slot = longer_paths_[index].hash;
    while (path_slots_[slot & last_slot] != none) {
        ++slot;
    }
    path_slots_[slot & last_slot] = static_cast<Number>(first_longer_path - index);
}

void PathFinder::forget_paths() {
    longer_paths_.clear();
    path_slots_.assign(1, none);
}

std::vector<PathTable::Extension> PathFinder::extensions() const {
    return list_of(longer_paths_, [](const Path& path) {
        return PathTable::Extension{path.shorter != none ? std::optional(path.shorter) : std::nullopt,
                                    blocks_in(path.last_step)};
    });
}

}  // namespace tracefab::recording
