#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/recording/recording.hpp"
#include "files/recording/section_file.hpp"

namespace tracefab::recording {

/// All that a reader holds of a recording from the start.
class Directory {
public:
    struct Image {
        std::string path;
        std::shared_ptr<const Bytes> content;
    };
    struct Index {
        std::vector<Section> tables;
        std::vector<IndexEntry> chunks;
    };

    /// Also checks every section of the file.
    explicit Directory(SectionFile& file);

    std::optional<std::size_t> find_task(TaskId id) const;
    /// The instructions that the task has retired at the end of that chunk.
    std::uint64_t end_of(std::size_t task, std::size_t chunk) const;
    std::vector<Mapping> read_mappings(Fields& fields) const;

    bool was_cut = false;
    RecordingExtras extras;
    std::uint64_t gaps = 0;
    std::vector<Image> images;
    std::vector<RecordedTask> tasks;
    std::vector<Index> indices;  ///< One for each task.

private:
    void read_images(Fields& fields, SectionFile& file);
    void read_task(Fields& fields, std::uint32_t version);
    void read_index(Fields& fields, std::uint32_t version);
    void read_extras(Fields& fields, std::uint32_t version);
    void check_sections(const Fields& fields, SectionFile& file) const;

    std::map<TaskId, std::size_t> task_numbers_;
};

}  // namespace tracefab::recording
