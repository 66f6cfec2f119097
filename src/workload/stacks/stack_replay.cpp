#include "workload/stacks/stack_replay.hpp"

#include <algorithm>
#include <utility>

#include "files/recording/reader.hpp"

namespace tracefab {

StackReplay::StackReplay(Shared& shared, std::size_t task)
    : shared_(shared),
      task_(task),
      tracker_(shared.origins.at(task).tracker),
      space_(shared.origins.at(task).space),
      code_{*shared.recording.tasks()[task].isa, space_, shared.symbols} {}

bool StackReplay::is_past(const TaskMoment& moment) const {
    return std::pair(moment.retired, moment.traps_left) < std::pair(retired_, traps_left_);
}

void StackReplay::run_to(const TaskMoment& moment) {
    while (reach_event()) {
        const bool is_trap = trap_at_hand() != nullptr;
        if (retired_ == moment.retired && (!is_trap || traps_left_ >= moment.traps_left)) {
            return;
        }
        is_trap ? leave_trap() : run_blocks(moment.retired);
    }
}

void StackReplay::approach(std::uint64_t retired, std::uint64_t spacing, Bookmarks& bookmarks) {
    if (auto mark = bookmarks.upper_bound(retired); mark != bookmarks.begin() && (--mark)->first > retired_) {
        jump_to(mark->first, mark->second);
    }
    for (std::uint64_t next = round_down(retired_, spacing) + spacing; next <= retired; next += spacing) {
        run_to({.task = task_, .retired = next});
        // Copies of a deep recursion would take quadratic space.
        if (retired_ == next && tracker_.depth() <= StackView::most_listed) {
            tracker_.shrink();
            bookmarks.emplace(next, Bookmark{tracker_, space_, next_chunk_, position_, into_block_, traps_left_, pc_});
        }
    }
}

void StackReplay::jump_to(std::uint64_t retired, const Bookmark& bookmark) {
    // A trap on the way may have replaced code.
    if (next_chunk_ != bookmark.next_chunk || traps_left_ != bookmark.traps_left) {
        chunk_ = shared_.recording.share_chunk(task_, bookmark.next_chunk - 1);
        steps_.assign(chunk_->first_trap, {});
    }
    tracker_ = bookmark.tracker;
    space_ = bookmark.space;
    next_chunk_ = bookmark.next_chunk;
    position_ = bookmark.position;
    into_block_ = bookmark.into_block;
    retired_ = retired;
    traps_left_ = bookmark.traps_left;
    is_resuming_ = false;
    pc_ = bookmark.pc;
}

void StackReplay::run_to_start_of(std::size_t child) {
    while (reach_event() && !shared_.origins.contains(child)) {
        trap_at_hand() != nullptr ? leave_trap() : run_blocks(UINT64_MAX);
    }
}

void StackReplay::describe(StackView& view) const {
    view.pc = pc_;
    tracker_.describe(view);
}

bool StackReplay::reach_event() {
    while (chunk_ == nullptr || position_ == chunk_->order.size()) {
        if (next_chunk_ == shared_.recording.chunk_count(task_)) {
            return false;
        }
        chunk_ = shared_.recording.share_chunk(task_, next_chunk_++);
        steps_.assign(chunk_->first_trap, {});
        position_ = 0;
    }
    const Trap* const trap = trap_at_hand();
    pc_ = trap != nullptr ? trap->return_address : step_at(position_).block->address_of(into_block_);
    if (std::exchange(is_resuming_, false)) {
        tracker_.resume_at(pc_, code_);
    }
    if (trap != nullptr) {
        note_start(*trap, request_at_hand());
    }
    return true;
}

const KernelRequest& StackReplay::request_at_hand() const {
    return chunk_->requests[chunk_->order[position_] - chunk_->first_trap];
}

[[gnu::flatten]] void StackReplay::run_blocks(std::uint64_t retired) {
    const std::uint64_t wanted = retired - retired_;
    if (into_block_ != 0 || wanted < step_at(position_).block->count) {
        run_in_block(wanted);
        return;
    }
    const auto trap = std::lower_bound(chunk_->traps.begin(), chunk_->traps.end(), position_);
    const std::size_t end = trap != chunk_->traps.end() ? *trap : chunk_->order.size();
    std::uint64_t left = wanted;
    std::size_t position = position_;
    for (; position < end; ++position) {
        const Step& step = step_at(position);
        if (step.block->count > left) {
            break;
        }
        left -= step.block->count;
        tracker_.apply(step.moves, step.end);
        tracker_.finish(*step.block, code_);
    }
    position_ = position;
    retired_ += wanted - left;
    pc_ = step_at(position - 1).block->next;
}

void StackReplay::run_in_block(std::uint64_t instructions) {
    const Step& step = step_at(position_);
    const auto count =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(instructions, step.block->count - into_block_));
    const auto first_move = [&](std::uint32_t instruction) {
        return std::partition_point(step.moves.begin(), step.moves.end(),
                                    [instruction](const BlockMove& move) { return move.instruction < instruction; });
    };
    tracker_.apply({first_move(into_block_), first_move(into_block_ + count)}, step.end);
    into_block_ += count;
    retired_ += count;
    if (into_block_ == step.block->count) {
        tracker_.finish(*step.block, code_);
        pc_ = step.block->next;
        into_block_ = 0;
        ++position_;
    }
}

const StackReplay::Step& StackReplay::step_at(std::size_t position) {
    const RecordedChunk::Id id = chunk_->order[position];
    Step& step = steps_[id];
    if (step.block == nullptr) [[unlikely]] {
        prepare(step, std::get<Block>(chunk_->events[id]));
    }
    return step;
}

[[gnu::noinline]] void StackReplay::prepare(Step& step, const Block& block) {
    if (space_.mapping_at(block.start) == nullptr) {
        if (const Mapping* mapping = shared_.thread_mappings.find(task_, block.start)) {
            space_.map(*mapping);
        }
    }
    step = {&block, shared_.moves.of(code_.isa, space_.bytes_at(block.start), block.count), block.end()};
}

void StackReplay::note_start(const Trap& trap, const KernelRequest& request) {
    const std::optional<std::size_t> child = shared_.recording.find_task(request.starts);
    if (!child || shared_.origins.contains(*child)) {
        return;
    }
    const bool is_thread = shared_.recording.tasks()[*child].thread_of != TaskId{};
    Origin origin{is_thread ? tracker_.for_new_thread() : tracker_, space_};
    origin.tracker.trap(trap, code_);
    shared_.origins.emplace(*child, std::move(origin));
}

void StackReplay::leave_trap() {
    const KernelRequest& request = request_at_hand();
    tracker_.trap(*trap_at_hand(), code_);
    if (request.exec) {
        tracker_ = StackTracker(stack_abi_of(code_.isa));
        space_ = {};
    }
    const auto replaces_code = [this](const Mapping& mapping) { return space_.overlaps(mapping); };
    if (request.exec || std::ranges::any_of(request.mappings, replaces_code)) {
        steps_.assign(steps_.size(), {});
    }
    for (const Mapping& mapping : request.mappings) {
        space_.map(mapping);
    }
    ++position_;
    ++traps_left_;
    is_resuming_ = true;
}

}  // namespace tracefab
