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
      code_{*shared.recording.tasks()[task].isa, space_, shared.symbols},
      digests_(code_, [this](const Block& block) { return moves_of(block); }) {}

bool StackReplay::is_past(const TaskMoment& moment) const {
    return std::pair(moment.retired, moment.traps_left) < std::pair(at_.retired, at_.traps_left);
}

void StackReplay::rewind() {
    const Origin& origin = shared_.origins.at(task_);
    jump_to(origin.tracker, origin.space, {});
}

void StackReplay::run_to(const TaskMoment& moment) {
    while (reach_event()) {
        const bool is_trap = trap_at_hand() != nullptr;
        const bool enters_kernel = is_trap && trap_at_hand()->trap.course == Course::Kernel;
        if (at_.retired == moment.retired && (!is_trap || (enters_kernel && at_.traps_left >= moment.traps_left))) {
            return;
        }
        is_trap ? leave_trap() : run_blocks(moment.retired);
    }
}

void StackReplay::approach(std::uint64_t retired, std::uint64_t spacing, Bookmarks& bookmarks) {
    for (std::size_t passed = std::min(retired / spacing, bookmarks.size()); passed * spacing > at_.retired; --passed) {
        if (const std::optional<Bookmark>& mark = bookmarks[passed - 1]) {
            jump_to(mark->tracker, *mark->space, mark->place);
        }
    }
    // Samples come at even steps, and a bookmark is seldom in the cache.
    if (const std::size_t likely = (2 * retired - std::exchange(latest_aim_, retired)) / spacing - 1;
        likely < bookmarks.size()) {
        constexpr std::size_t cache_line = 64;
        const std::span bytes = std::as_bytes(std::span(&bookmarks[likely], 1));
        for (std::size_t offset = 0; offset < bytes.size() + cache_line - 1; offset += cache_line) {
            __builtin_prefetch(&bytes[std::min(offset, bytes.size() - 1)]);
        }
    }
    while (bookmarks.size() < retired / spacing) {
        std::optional<Bookmark>& mark = bookmarks.emplace_back();
        const std::uint64_t next = bookmarks.size() * spacing;
        if (at_.retired >= next) {
            continue;
        }
        run_to({.task = task_, .retired = next});
        // Copies of a deep recursion would take quadratic space.
        if (at_.retired == next && tracker_.depth() <= StackView::most_listed) {
            tracker_.shrink();
            marked_space_ = marked_space_ ? marked_space_ : std::make_shared<AddressSpace>(space_);
            mark = {tracker_, marked_space_, at_};
        }
    }
}

void StackReplay::jump_to(const StackTracker& tracker, const AddressSpace& space, const Place& place) {
    if (place.code_changes != at_.code_changes) {
        space_ = space;
        marked_space_ = nullptr;
        digests_.forget();
    }
    if (place.next_chunk == 0) {
        chunk_ = nullptr;
    } else if (place.next_chunk != at_.next_chunk) {
        load_chunk(place.next_chunk - 1);
    }
    tracker_ = tracker;
    at_ = place;
}

void StackReplay::load_chunk(std::size_t number) {
    chunk_ = shared_.recording.share_chunk(task_, number);
    digests_.turn_to(chunk_->table);
}

void StackReplay::run_to_start_of(std::size_t child) {
    while (reach_event() && !shared_.origins.contains(child)) {
        trap_at_hand() != nullptr ? leave_trap() : run_blocks(UINT64_MAX);
    }
}

void StackReplay::describe(StackView& view) const {
    view.pc = at_.pc;
    tracker_.describe(view);
}

bool StackReplay::reach_event() {
    while (chunk_ == nullptr || (at_.position == chunk_->order.size() && at_.next_trap == chunk_->traps.size())) {
        if (at_.next_chunk == shared_.recording.chunk_count(task_)) {
            return false;
        }
        load_chunk(at_.next_chunk++);
        at_.position = 0;
        at_.next_trap = 0;
    }
    const RecordedTrap* const recorded = trap_at_hand();
    at_.pc = recorded != nullptr ? recorded->trap.return_address
                                 : digests_.step(path_at_hand()[at_.block]).block->address_of(at_.into_block);
    if (std::exchange(at_.is_resuming, false)) {
        tracker_.resume_at(at_.pc, code_);
    }
    if (recorded != nullptr) {
        note_start(*recorded);
    }
    return true;
}

const RecordedTrap* StackReplay::trap_at_hand() const {
    return at_.position == chunk_->position_of_trap(at_.next_trap) ? &chunk_->traps[at_.next_trap] : nullptr;
}

void StackReplay::run_blocks(std::uint64_t retired) {
    const std::size_t end = chunk_->position_of_trap(at_.next_trap);
    while (at_.position < end && at_.retired != retired) {
        if (at_.block == 0 && at_.into_block == 0) {
            run_paths(retired);
        }
        if (at_.position < end && at_.retired != retired) {
            run_in_block(retired - at_.retired);
        }
    }
}

[[gnu::flatten]] void StackReplay::run_paths(std::uint64_t retired) {
    const std::span order = std::span(chunk_->order).first(chunk_->position_of_trap(at_.next_trap));
    std::uint64_t left = retired - at_.retired;
    std::size_t position = at_.position;
    // Branches here are hard to predict, so the processor cannot look ahead by itself.
    constexpr std::size_t lead = 8;
    for (const PathTable::Number path : order.subspan(position, std::min(lead, order.size() - position))) {
        digests_.prefetch(path);
    }
    for (; position < order.size(); ++position) {
        digests_.prefetch(order[std::min(position + lead, order.size() - 1)]);
        const PathDigests::Digest& digest = digests_.digest(order[position]);
        if (digest.instructions > left || !digest.is_unbroken || !tracker_.is_at(digest.start)) [[unlikely]] {
            break;
        }
        left -= digest.instructions;
        for (const PathDigests::Deed deed : digests_.deeds_of(digest)) {
            const PathDigests::Step& step = digests_.step(deed.block);
            tracker_.apply(step.moves, step.end);
            if (deed.calls_leaf) {
                tracker_.finish_leaf_call(step.end);
            } else if (!step.leaves_frames_alone) {
                tracker_.flow_to(step.block->start);
                tracker_.finish(*step.block, code_);
            }
        }
        tracker_.flow_to(at_.pc = digest.next);
    }
    at_.position = position;
    at_.retired = retired - left;
}

void StackReplay::run_in_block(std::uint64_t instructions) {
    const std::span path = path_at_hand();
    const PathDigests::Step& step = digests_.step(path[at_.block]);
    const auto count =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(instructions, step.block->count - at_.into_block));
    const auto first_move = [&](std::uint32_t instruction) {
        return std::partition_point(step.moves.begin(), step.moves.end(),
                                    [instruction](const BlockMove& move) { return move.instruction < instruction; });
    };
    tracker_.apply({first_move(at_.into_block), first_move(at_.into_block + count)}, step.end);
    at_.into_block += count;
    at_.retired += count;
    if (at_.into_block == step.block->count) {
        tracker_.finish(*step.block, code_);
        at_.pc = step.block->next;
        at_.into_block = 0;
        if (++at_.block == path.size()) {
            at_.block = 0;
            ++at_.position;
        }
    }
}

std::span<const BlockMove> StackReplay::moves_of(const Block& block) {
    if (space_.mapping_at(block.start) == nullptr) {
        if (const Mapping* mapping = shared_.thread_mappings.find(task_, block.start)) {
            space_.map(*mapping);
            marked_space_ = nullptr;
        }
    }
    return shared_.moves.of(code_.isa, space_.bytes_at(block.start), block.count);
}

void StackReplay::note_start(const RecordedTrap& recorded) {
    const std::optional<std::size_t> child = shared_.recording.find_task(recorded.request.starts);
    if (!child || shared_.origins.contains(*child) || shared_.recording.tasks()[*child].source) {
        return;
    }
    const bool is_thread = shared_.recording.tasks()[*child].thread_of != TaskId{};
    Origin origin{is_thread ? tracker_.for_new_thread() : tracker_, space_};
    origin.tracker.trap(recorded.trap, code_);
    shared_.origins.emplace(*child, std::move(origin));
}

void StackReplay::leave_trap() {
    const auto& [retired, trap, request] = *trap_at_hand();
    tracker_.trap(trap, code_);
    if (request.exec) {
        tracker_ = StackTracker(stack_abi_of(code_.isa));
        space_ = {};
    }
    if (request.exec || !request.mappings.empty()) {
        ++at_.code_changes;
        marked_space_ = nullptr;
        digests_.forget();
    }
    for (const Mapping& mapping : request.mappings) {
        space_.map(mapping);
    }
    ++at_.next_trap;
    at_.traps_left += trap.course == Course::Kernel ? 1 : 0;
    at_.is_resuming = true;
}

}  // namespace tracefab
