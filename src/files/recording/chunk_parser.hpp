#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "files/recording/directory.hpp"

namespace tracefab::recording {

/// Reads the sections of one chunk, in any version of the format.
class ChunkParser {
public:
    ChunkParser(SectionFile& file, const Directory& directory, std::size_t task, std::size_t number);

    /// `table` is the chunk's if that is at hand, and otherwise null.
    RecordedChunk whole(std::shared_ptr<const PathTable> table);
    std::vector<RecordedTrap> traps();
    /// With the true traps, but with made-up straight code between them.
    RecordedChunk outline();

private:
    /// Before version 3, one section held the blocks, the traps, and a number for each event.
    RecordedChunk whole_of_one_section();
    std::shared_ptr<const PathTable> read_table();
    std::vector<CpuEvent> read_blocks(Fields& fields) const;
    std::vector<RecordedTrap> read_traps(Fields& fields, std::size_t most) const;
    void read_relations(Fields& fields, KernelRequest& request) const;
    void find_places(RecordedChunk& chunk) const;
    void require(bool condition, std::string_view cause) const;

    SectionFile& file_;
    const Directory& directory_;
    const Directory::Index& index_;
    const IndexEntry& entry_;
    std::uint64_t end_;  ///< The instructions that the task has retired after the chunk.
};

}  // namespace tracefab::recording
