#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "machine/records/execution_log.hpp"
#include "verify/segment_reader.hpp"

namespace tracefab::verify {

/// What each CPU really ran while some session traced it.
class Truth {
public:
    struct Instruction {
        Address address{};
        TaskId task{};
    };

    Truth(std::span<const ExecutionLog> logs, const std::shared_ptr<RecordingReader>& recording);

    /// Nothing if no such instruction was traced. It is fastest for rising numbers.
    std::optional<Instruction> at(CpuId cpu, std::uint64_t number);

private:
    struct Cursor {
        SegmentReader reader;
        std::vector<const Segment*> traced;
        const Segment* last = nullptr;

        const Segment* segment_at(std::uint64_t number);
    };

    std::map<CpuId, Cursor> cpus_;
};

}  // namespace tracefab::verify
