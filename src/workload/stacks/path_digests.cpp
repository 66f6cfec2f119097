#include "workload/stacks/path_digests.hpp"

#include <utility>

namespace tracefab {

void PathDigests::turn_to(std::shared_ptr<const PathTable> table) {
    if (table != table_) {
        table_ = std::move(table);
        forget();
    }
}

void PathDigests::forget() {
    steps_.assign(table_ ? table_->blocks.size() : 0, {});
    digests_.assign(table_ ? table_->paths.size() : 0, {});
    deeds_.clear();
}

[[gnu::noinline]] void PathDigests::make_step(Number block) {
    const Block& whole = table_->block(block);
    steps_[block] = {&whole, moves_of_(whole), whole.end(), CallStack::leaves_frames_alone(whole, code_)};
}

[[gnu::noinline]] void PathDigests::make_digest(Number path) {
    const std::span blocks = table_->blocks_of(path);
    const Address start = table_->block(blocks.front()).start;
    Digest digest{.instructions = table_->paths[path].instructions,
                  .start = start,
                  .next = start,
                  .first_deed = static_cast<std::uint32_t>(deeds_.size()),
                  .is_made = true};
    const auto deeds = [&] { return std::span(deeds_).subspan(digest.first_deed); };
    for (const Number block : blocks) {
        const Step& next = step(block);
        digest.is_unbroken &= std::exchange(digest.next, next.block->next) == next.block->start;
        if (ends_leaf(deeds(), next)) {
            deeds_.back().calls_leaf = true;
            if (repeats_leaf_call(deeds())) {
                deeds_.pop_back();
            }
        } else if (!next.moves.empty() || !next.leaves_frames_alone) {
            deeds_.push_back({block});
        }
    }
    digest.deeds = static_cast<std::uint8_t>(deeds().size());
    digests_[path] = digest;
}

bool PathDigests::ends_leaf(std::span<const Deed> deeds, const Step& ending) const {
    if (ending.block->branch != BranchKind::Return || !ending.moves.empty() || deeds.empty() ||
        deeds.back().calls_leaf) {
        return false;
    }
    const Step& call = steps_[deeds.back().block];
    return CallStack::is_plain_call(*call.block) && call.end == ending.block->next;
}

bool PathDigests::repeats_leaf_call(std::span<const Deed> deeds) const {
    if (deeds.size() < 2 || !deeds[deeds.size() - 2].calls_leaf) {
        return false;
    }
    const Step& earlier = steps_[deeds[deeds.size() - 2].block];
    const Step& later = steps_[deeds.back().block];
    return later.end == earlier.end && later.moves.size() == 1 && later.moves.back().kind == DataMove::Kind::Link &&
           !earlier.moves.empty() && DataMove(earlier.moves.back()) == later.moves.back();
}

}  // namespace tracefab
