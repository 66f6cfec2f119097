#include "workload/capture/final_recording.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "files/recording/reader.hpp"
#include "workload/replay.hpp"

namespace tracefab {
namespace {

std::size_t place_in_draft(TaskId id) {
    return raw(id) - raw(first_task_id);
}

/// Places in the draft, in the order that the tasks would start if each had a CPU and only sleeps and instructions took
/// time.
std::vector<std::size_t> order_of_creation(const std::vector<DraftNotes::Birth>& births) {
    std::vector<std::vector<std::size_t>> children(births.size());
    for (std::size_t place = 1; place < births.size(); ++place) {
        if (births[place].happened) {
            children[place_in_draft(births[place].parent)].push_back(place);
        }
    }
    std::vector<std::size_t> order;
    // The parent's rank settles a tie.
    std::set<std::tuple<Distance, std::size_t, std::size_t>> due{{Distance{}, 0, 0}};
    while (!due.empty()) {
        order.push_back(std::get<2>(due.extract(due.begin()).value()));
        for (const std::size_t child : children[order.back()]) {
            due.emplace(births[child].distance, order.size(), child);
        }
    }
    return order;
}

class DraftCopier {
public:
    DraftCopier(std::shared_ptr<RecordingReader> draft, const DraftNotes& notes)
        : draft_(std::move(draft)), order_(order_of_creation(notes.births)), ids_(notes.births.size()) {
        for (std::size_t rank = 0; rank < order_.size(); ++rank) {
            ids_[order_[rank]] = TaskId{static_cast<std::uint32_t>(raw(first_task_id) + rank)};
        }
        for (const auto& [exec, mapping] : notes.late_mappings) {
            late_mappings_[{exec.task, exec.traps}].push_back(mapping);
        }
    }

    void copy_to(RecordingWriter& writer) {
        for (const std::size_t place : order_) {
            RecordedTask task = draft_->tasks()[place];
            task.id = final_id(task.id);
            task.parent = final_id(task.parent);
            task.thread_of = final_id(task.thread_of);
            if (place == 0) {
                add_late_mappings({}, task.initial_mappings);
            }
            writer.begin_task(task);
            copy_events(place, writer);
        }
    }

private:
    TaskId final_id(TaskId id) const { return id == TaskId{} ? id : ids_[place_in_draft(id)]; }

    void add_late_mappings(Milestone exec, std::vector<Mapping>& mappings) const {
        if (const auto late = late_mappings_.find({exec.task, exec.traps}); late != late_mappings_.end()) {
            mappings.insert(mappings.end(), late->second.begin(), late->second.end());
        }
    }

    /// Leaves one milestone for each task, the latest.
    void renumber(std::vector<Milestone>& awaits) const {
        std::map<TaskId, std::uint64_t> latest;
        for (const Milestone& milestone : awaits) {
            std::uint64_t& traps = latest[final_id(milestone.task)];
            traps = std::max(traps, milestone.traps);
        }
        awaits.clear();
        for (const auto& [task, traps] : latest) {
            awaits.push_back({task, traps});
        }
    }

    void copy_events(std::size_t place, RecordingWriter& writer) {
        Milestone here{draft_->tasks()[place].id, 0};
        for (Replay replay(draft_, place, 0); const CpuEvent* event = replay.peek(); replay.pop()) {
            if (const auto* block = std::get_if<Block>(event)) {
                writer.add(*block);
                continue;
            }
            KernelRequest request = replay.request();
            ++here.traps;
            request.starts = final_id(request.starts);
            renumber(request.awaits);
            add_late_mappings(here, request.mappings);
            writer.add(std::get<Trap>(*event), request);
        }
    }

    std::shared_ptr<RecordingReader> draft_;
    std::vector<std::size_t> order_;
    std::vector<TaskId> ids_;  ///< By place in the draft. Zero for a task that never was.
    std::map<std::pair<TaskId, std::uint64_t>, std::vector<Mapping>> late_mappings_;
};

}  // namespace

void DraftNotes::add_mapping(Milestone exec, const Mapping& mapping) {
    const bool is_known = std::ranges::any_of(
        late_mappings, [&](const auto& known) { return known.first == exec && known.second.start == mapping.start; });
    if (!is_known) {
        late_mappings.emplace_back(exec, mapping);
    }
}

void finish_recording(std::unique_ptr<RecordingWriter> draft, const DraftNotes& notes,
                      const std::filesystem::path& path, bool cut) {
    const bool amends_trap =
        std::ranges::any_of(notes.late_mappings, [](const auto& late) { return late.first.task != TaskId{}; });
    if (notes.births.size() == 1 && !amends_trap) {
        for (const auto& [exec, mapping] : notes.late_mappings) {
            draft->add_initial_mapping(mapping);
        }
        return draft->finish(cut);
    }
    const auto reader = std::make_shared<RecordingReader>(draft->finish_as_draft(cut));
    draft.reset();  // The reader keeps the file open, and its name is free for the next.
    RecordingWriter writer(path);
    DraftCopier(reader, notes).copy_to(writer);
    writer.finish(cut);
}

}  // namespace tracefab
