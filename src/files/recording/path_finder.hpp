#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "files/recording/recording.hpp"

namespace tracefab::recording {

/// Makes a task's table, and cuts its blocks into the longest paths that the table has. A path that is used often gains
/// an extension, so the table stays small beside what it saves. The result depends only on the sequence of blocks.
class PathFinder {
public:
    using Number = PathTable::Number;

    static constexpr std::size_t most_blocks = 1U << 15U;
    /// Lies between the numbers of the blocks and those of the longer paths.
    static constexpr Number none = most_blocks;

    /// Paths in the order that they ran.
    struct Order {
        std::vector<Number> paths;
        std::uint64_t instructions = 0;
    };

    /// Enters the block in the table if it is new; `none` if there is no room for that.
    Number number_of(const Block& block);
    /// Takes blocks until `order` has `most_paths` or the table is full of paths, and returns how many it took. It
    /// leaves the last few, which may be the start of an extension.
    std::size_t follow(std::span<const Number> blocks, Order& order, std::size_t most_paths);
    /// No block comes after these, which follow() has left.
    void finish(std::span<const Number> blocks, Order& order);

    bool is_full_of_paths() const { return longer_paths_.size() == most_blocks - 1; }
    /// Keeps the blocks and their numbers. Only when follow() has just filled the table.
    void forget_paths();

    std::span<const Block> blocks() const { return blocks_; }
    /// In the order of the file, and with its numbers.
    std::vector<PathTable::Extension> extensions() const;

private:
    /// The blocks of an extension, as one word.
    using Step = std::uint64_t;

    struct Path {
        std::uint64_t instructions = 0;
        Step last_step = 0;
        std::uint32_t hash = 0;  ///< Of its steps, so that a search need not wait for the result of the last.
        Number shorter = none;
        std::uint8_t size = 0;
        std::uint8_t uses = 0;  ///< Since it last gained an extension.
    };

    Number& slot_of(const Block& block);
    void grow_block_slots();
    Path& put(Number number, Order& order);
    Number find_extension(Number shorter, Step step, std::uint32_t hash) const;
    void extend(Number shorter, Step step);
    void enter_path(std::size_t index);

    // Both hash tables have open addressing.
    std::vector<Block> blocks_;
    std::vector<Number> block_slots_;
    std::vector<Path> single_paths_;
    std::vector<Path> longer_paths_;
    std::vector<Number> path_slots_{none};
    Number open_ = none;  ///< The path of the latest blocks, which may yet grow.
    std::uint32_t open_hash_ = 0;
};

}  // namespace tracefab::recording
