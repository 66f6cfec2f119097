#pragma once

#include <memory>

#include "files/recording/reader.hpp"
#include "machine/records/segment.hpp"
#include "workload/replay.hpp"

namespace tracefab {

/// Finds the addresses of a segment's instructions again. It is fastest when asked in the order in which they ran.
class SegmentReader {
public:
    explicit SegmentReader(std::shared_ptr<RecordingReader> recording) : recording_(std::move(recording)) {}

    /// At least one instruction, from that at `index` on. Only the start, the sizes and the count mean anything.
    Block block_from(const Segment& segment, std::uint64_t index);

private:
    Block recorded_block_from(const Segment& segment, std::uint64_t retired);

    std::shared_ptr<RecordingReader> recording_;
    std::unique_ptr<Replay> replay_;
    std::size_t task_number_ = 0;
    Block block_;
    std::uint64_t block_offset_ = 0;  ///< How many instructions the task retired before that block.
};

}  // namespace tracefab
