#include "src/workload/capture/tree_replay.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <deque>

#include "files/recording/reader.hpp"
#include "support/catch.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

class TreeReplay {
public:
    TreeReplay(const std::filesystem::path& recording, Obstacle is_obstacle)
        : reader_(std::make_shared<RecordingReader>(recording)), is_obstacle_(std::move(is_obstacle)) {
        for (const RecordedTask& task : reader_->tasks()) {
            states_.emplace_back(reader_, tree_.tasks.size());
            tree_.tasks.push_back({task});
        }
        tree_.tasks.front().has_started = true;
        states_.front().mappings = std::make_shared<std::vector<Mapping>>(reader_->tasks().front().initial_mappings);
    }

    ReplayedTree run(Favoured favoured) {
        std::vector<std::size_t> live{0};
        for (std::size_t rank = 0; rank < live.size();) {
            const std::size_t index = live[favoured == Favoured::Oldest ? rank : live.size() - 1 - rank];
            if (!step(index, live)) {
                ++rank;
                continue;
            }
            rank = 0;
            if (tree_.tasks[index].has_no_more_events) {
                std::erase(live, index);
            }
        }
        return tree_;
    }

private:
    struct State {
        State(const std::shared_ptr<RecordingReader>& reader, std::size_t index) : replay(reader, index, 0) {}

        Replay replay;
        std::shared_ptr<std::vector<Mapping>> mappings;
        bool is_in_trap = false;
    };

    bool is_past(const Milestone& milestone) const {
        const ReplayedTask& task = tree_.tasks.at(reader_->find_task(milestone.task).value());
        return task.has_ended || (task.has_started && task.traps.size() >= milestone.traps);
    }

    bool step(std::size_t index, std::vector<std::size_t>& live) {
        ReplayedTask& task = tree_.tasks[index];
        State& state = states_[index];
        if (state.is_in_trap) {
            return leave_trap(task, state);
        }
        std::optional<Address> next;
        for (const CpuEvent* event = state.replay.peek(); event != nullptr; event = state.replay.peek()) {
            const auto* block = std::get_if<Block>(event);
            if (next && *next != (block != nullptr ? block->start : std::get<Trap>(*event).return_address)) {
                FAIL("an event does not go on from the last");
            }
            if (block == nullptr) {
                return enter_trap(task, state, live);
            }
            tree_.blocks_that_contradict_the_images += agrees_with_images(*block, *state.mappings) ? 0 : 1;
            for (std::uint32_t offset = 0; offset < block->count; ++offset) {
                task.addresses.push_back(block->address_of(offset));
            }
            next = block->next;
            state.replay.pop();
        }
        return task.has_no_more_events = true;
    }

    bool enter_trap(ReplayedTask& task, State& state, std::vector<std::size_t>& live) {
        const KernelRequest& request = state.replay.request();
        if (is_obstacle_ && is_obstacle_(request)) {
            return false;
        }
        task.traps.push_back(std::get<Trap>(*state.replay.peek()));
        task.requests.push_back(request);
        state.replay.pop();
        if (request.starts != TaskId{}) {
            const std::size_t index = reader_->find_task(request.starts).value();
            ReplayedTask& child = tree_.tasks[index];
            if (std::exchange(child.has_started, true) || child.description.parent != task.description.id) {
                FAIL("a task is started twice, or not by its parent");
            }
            const bool is_thread = child.description.thread_of != TaskId{};
            states_[index].mappings =
                is_thread ? state.mappings : std::make_shared<std::vector<Mapping>>(*state.mappings);
            live.push_back(index);
        }
        if (!request.exec) {
            state.mappings->insert(state.mappings->end(), request.mappings.begin(), request.mappings.end());
        }
        return state.is_in_trap = true;
    }

    bool leave_trap(ReplayedTask& task, State& state) {
        const KernelRequest& request = task.requests.back();
        if (!std::all_of(request.awaits.begin(), request.awaits.end(), [this](auto one) { return is_past(one); })) {
            return false;
        }
        if (request.exec) {
            *state.mappings = request.mappings;
            task.instructions_before_exec = task.addresses.size();
        }
        task.has_ended = request.exits;
        if (task.has_ended && state.replay.peek() != nullptr) {
            FAIL("a task goes on after its end");
        }
        state.is_in_trap = false;
        return true;
    }

    std::shared_ptr<RecordingReader> reader_;
    Obstacle is_obstacle_;
    std::deque<State> states_;
    ReplayedTree tree_;
};

}  // namespace

std::optional<Instruction> instruction_at(const std::vector<Mapping>& mappings, Address address) {
    for (std::size_t left = mappings.size(); left > 0; --left) {
        const Mapping& mapping = mappings[left - 1];
        if (address - mapping.start < mapping.size) {
            const ByteView code = ByteView(*mapping.file).subspan(mapping.file_offset + (address - mapping.start));
            const auto machine =
                get_le<std::uint16_t>(ByteView(*mapping.file).subspan(offsetof(Elf64_Ehdr, e_machine)));
            return isa_of_elf_machine(machine)->classify(get_le<std::uint32_t>(code), address);
        }
    }
    return std::nullopt;
}

bool agrees_with_images(const Block& block, const std::vector<Mapping>& mappings) {
    for (std::uint32_t index = 0; index + 1 < block.count; ++index) {
        const auto size = static_cast<std::uint8_t>(block.address_of(index + 1) - block.address_of(index));
        if (instruction_at(mappings, block.address_of(index)) != Instruction{.size = size}) {
            return false;
        }
    }
    const std::optional<Instruction> last = instruction_at(mappings, block.address_of(block.count - 1));
    return last && last->branch == block.branch && block.address_of(block.count - 1) + last->size == block.end() &&
           block.next == (block.taken ? last->target.value_or(block.next) : block.end());
}

std::size_t ReplayedTree::prints_of(std::uint32_t bytes) const {
    std::size_t count = 0;
    for (const ReplayedTask& task : tasks) {
        count += std::count_if(task.requests.begin(), task.requests.end(),
                               [bytes](const KernelRequest& request) { return request.printed == bytes; });
    }
    return count;
}

ReplayedTree replay_tree(const std::filesystem::path& recording, Favoured favoured, const Obstacle& is_obstacle) {
    return TreeReplay(recording, is_obstacle).run(favoured);
}

ReplayedTree replay_sound_tree(const std::filesystem::path& recording) {
    const bool cut = RecordingReader(recording).was_cut();
    ReplayedTree tree;
    for (const Favoured favoured : {Favoured::Oldest, Favoured::Youngest}) {
        tree = replay_tree(recording, favoured);
        CHECK(tree.blocks_that_contradict_the_images == 0);
        std::size_t unfinished = 0;
        std::size_t misnumbered = 0;
        std::uint32_t id = 1000;
        for (const ReplayedTask& task : tree.tasks) {
            unfinished += task.has_no_more_events && (task.has_ended || cut) ? 0 : 1;
            misnumbered += raw(task.description.id) == id && raw(task.description.parent) < id ? 0 : 1;
            ++id;
        }
        CHECK(unfinished == 0);
        CHECK(misnumbered == 0);
    }
    return tree;
}

}  // namespace tracefab::test
