// The little that matters to the stack in each block and path of a table.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "files/recording/recording.hpp"
#include "workload/stacks/block_moves.hpp"
#include "workload/stacks/call_stack.hpp"

namespace tracefab {

/// Works each out when it is first asked for.
class PathDigests {
public:
    using Number = PathTable::Number;

    struct Step {
        const Block* block = nullptr;
        std::span<const BlockMove> moves;
        Address end{};
        bool leaves_frames_alone = false;
    };
    /// A block that has moves, or changes the frames.
    struct Deed {
        Number block = 0;
        bool calls_leaf = false;  ///< Its callee has no deeds but to return, within the path.
    };
    struct alignas(32) Digest {
        std::uint64_t instructions = 0;
        Address start{};
        Address next{};
        std::uint32_t first_deed = 0;
        std::uint8_t deeds = 0;
        bool is_made = false;
        bool is_unbroken = true;  ///< Each block starts where the last led.
    };

    /// `code` must outlive this.
    PathDigests(const TaskCode& code, std::function<std::span<const BlockMove>(const Block&)> moves_of)
        : code_(code), moves_of_(std::move(moves_of)) {}

    /// Forgets all, unless the table is the same as before.
    void turn_to(std::shared_ptr<const PathTable> table);
    /// For when the code has changed.
    void forget();

    const Step& step(Number block) {
        if (steps_[block].block == nullptr) [[unlikely]] {
            make_step(block);
        }
        return steps_[block];
    }
    const Digest& digest(Number path) {
        if (!digests_[path].is_made) [[unlikely]] {
            make_digest(path);
        }
        return digests_[path];
    }
    void prefetch(Number path) const { __builtin_prefetch(&digests_[path]); }
    /// Valid until the next digest is asked for.
    std::span<const Deed> deeds_of(const Digest& digest) const {
        return std::span(deeds_).subspan(digest.first_deed, digest.deeds);
    }

private:
    void make_step(Number block);
    void make_digest(Number path);
    /// Whether the last of the deeds is a call, which `ending` returns from with no move of its own.
    bool ends_leaf(std::span<const Deed> deeds, const Step& ending) const;
    /// Whether the last of the deeds only makes the same call to a leaf as the one before it did.
    bool repeats_leaf_call(std::span<const Deed> deeds) const;

    const TaskCode& code_;
    std::function<std::span<const BlockMove>(const Block&)> moves_of_;
    std::shared_ptr<const PathTable> table_;
    std::vector<Step> steps_;
    std::vector<Digest> digests_;
    std::vector<Deed> deeds_;
};

}  // namespace tracefab
