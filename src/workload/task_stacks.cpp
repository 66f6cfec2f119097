#include "workload/task_stacks.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "files/recording/reader.hpp"
#include "workload/stacks/stack_replay.hpp"

namespace tracefab {
namespace {

/// The instructions between bookmarks, which bounds their number and so their memory.
std::uint64_t bookmark_spacing(const RecordingReader& recording) {
    constexpr std::uint64_t closest = 1024;
    constexpr std::uint64_t most_bookmarks = 16384;
    std::uint64_t spacing = 0;
    for (const RecordedTask& task : recording.tasks()) {
        spacing += divide_up(task.instructions, most_bookmarks);
    }
    return std::max(spacing, closest);
}

}  // namespace

struct TaskStacks::State {
    explicit State(std::shared_ptr<RecordingReader> reader) : recording(std::move(reader)), shared(*recording) {}

    /// Runs each ancestor whose child's origin is not yet known on to that fork, eldest first.
    void find_origin(std::size_t task) {
        const std::vector<RecordedTask>& tasks = recording->tasks();
        std::vector<std::size_t> line{task};
        while (!shared.origins.contains(line.back())) {
            const std::optional<std::size_t> parent = recording->find_task(tasks.at(line.back()).parent);
            if (parent && *parent < line.back()) {
                line.push_back(*parent);
            } else {
                start_afresh(line.back());
            }
        }
        for (; line.size() > 1; line.pop_back()) {
            const std::size_t child = line[line.size() - 2];
            replay_of(line.back()).run_to_start_of(child);
            start_afresh(child);
        }
    }

    /// For a task that no trap starts. It changes nothing for one that has an origin.
    void start_afresh(std::size_t task) {
        const RecordedTask& recorded = recording->tasks()[task];
        shared.origins.try_emplace(task, StackReplay::Origin{StackTracker(stack_abi_of(*recorded.isa)),
                                                             AddressSpace(recorded.initial_mappings)});
    }

    StackReplay& replay_of(std::size_t task) { return replays.try_emplace(task, shared, task).first->second; }

    std::shared_ptr<RecordingReader> recording;
    StackReplay::Shared shared;
    std::map<std::size_t, StackReplay> replays;
    /// Only for tasks that are replayed again, so a single pass keeps none.
    std::map<std::size_t, StackReplay::Bookmarks> bookmarks;
    std::uint64_t spacing = bookmark_spacing(*recording);
    StackView view;
};

TaskStacks::TaskStacks(std::shared_ptr<RecordingReader> recording)
    : state_(std::make_unique<State>(std::move(recording))) {}

TaskStacks::~TaskStacks() = default;

const StackView& TaskStacks::at(const TaskMoment& moment) {
    state_->find_origin(moment.task);
    StackReplay& replay = state_->replay_of(moment.task);
    if (replay.is_past(moment)) {
        replay.rewind();
        state_->bookmarks.try_emplace(moment.task);
    }
    if (const auto bookmarks = state_->bookmarks.find(moment.task); bookmarks != state_->bookmarks.end()) {
        replay.approach(moment.retired, state_->spacing, bookmarks->second);
    }
    replay.run_to(moment);
    replay.describe(state_->view);
    return state_->view;
}

void TaskStacks::forget(std::size_t task) {
    // One that has run twice will run again.
    if (!state_->bookmarks.contains(task) && state_->replays.erase(task) != 0) {
        state_->bookmarks.try_emplace(task);
    }
}

}  // namespace tracefab
