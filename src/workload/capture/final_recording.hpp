// A capture writes a draft, whose task IDs and chunks are in the order that the host happened to give. The final
// recording has them in an order that only the program decides.
#pragma once

#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "files/recording/writer.hpp"
#include "workload/capture/mark.hpp"

namespace tracefab {

/// Any fixed number will do: the host's would make two recordings of one run differ.
inline constexpr TaskId first_task_id{1000};

/// What came to light too late to be put in the draft.
struct DraftNotes {
    struct Birth {
        TaskId parent;
        Distance distance;
        bool happened = false;  ///< The draft has a task for every clone, also one that failed.
    };

    /// The program that this exec loaded has had the mapping from its start. No task stands for the first program.
    void add_mapping(Milestone exec, const Mapping& mapping);
    Birth& birth_of(TaskId id) { return births.at(raw(id) - raw(first_task_id)); }

    std::vector<Birth> births;  ///< In the order of the draft.
    std::vector<std::pair<Milestone, Mapping>> late_mappings;
};

/// Writes the recording that `draft` was made for.
void finish_recording(std::unique_ptr<RecordingWriter> draft, const DraftNotes& notes,
                      const std::filesystem::path& path, bool cut);

}  // namespace tracefab
