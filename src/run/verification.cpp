#include "run/verification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "run/segment_reader.hpp"

namespace tracefab {
namespace {

class LoggedExecution final : public decode::Execution {
public:
    LoggedExecution(const os::ExecutionLog& log, const std::shared_ptr<RecordingReader>& recording)
        : names_tasks_(log.names_tasks) {
        for (const auto& [cpu, segments] : log.segments) {
            std::vector<const os::Segment*>& traced =
                cpus_.try_emplace(cpu, Cursor{SegmentReader(recording)}).first->second.traced;
            for (const os::Segment& segment : segments) {
                if (segment.coverage == os::Coverage::Traced) {
                    traced.push_back(&segment);
                }
            }
        }
    }

    std::optional<Instruction> at(CpuId cpu, std::uint64_t position) override {
        const auto found = cpus_.find(cpu);
        const os::Segment* segment = found != cpus_.end() ? found->second.segment_at(position) : nullptr;
        if (segment == nullptr) {
            return std::nullopt;
        }
        const bool has_name = names_tasks_ && segment->task != TaskId{};
        return Instruction{found->second.reader.address_of(*segment, position - segment->position),
                           has_name ? std::optional(segment->task) : std::nullopt};
    }

private:
    struct Cursor {
        SegmentReader reader;
        std::vector<const os::Segment*> traced;
        const os::Segment* last = nullptr;

        const os::Segment* segment_at(std::uint64_t position) {
            if (last == nullptr || position - last->position >= last->count) {
                const auto next = std::partition_point(
                    traced.begin(), traced.end(),
                    [position](const os::Segment* each) { return each->position + each->count <= position; });
                last = next != traced.end() && (*next)->position <= position ? *next : nullptr;
            }
            return last;
        }
    };

    bool names_tasks_;
    std::map<CpuId, Cursor> cpus_;
};

/// Each instruction counts once, however often it was delivered.
std::uint64_t instructions_promised_by(std::span<const decode::ExpectedBuffer> buffers) {
    std::map<std::pair<CpuId, std::uint64_t>, std::uint64_t> periods;
    for (const decode::ExpectedBuffer& buffer : buffers) {
        for (const auto& [cpu, list] : buffer) {
            for (const decode::ExpectedPeriod& period : list) {
                std::uint64_t& count = periods[{cpu, period.position}];
                count = std::max(count, period.promised());
            }
        }
    }
    std::uint64_t total = 0;
    for (const auto& [start, count] : periods) {
        total += count;
    }
    return total;
}

decode::Verdict verify_session(const std::filesystem::path& folder, const os::ExecutionLog& log,
                               const SimulationResult& result, const std::shared_ptr<RecordingReader>& recording) {
    // As the decoder takes them.
    std::vector<os::ExecutionLog::Delivery> deliveries = log.deliveries;
    std::stable_sort(deliveries.begin(), deliveries.end(),
                     [](const auto& one, const auto& other) { return one.number < other.number; });
    std::vector<decode::ExpectedBuffer> buffers;
    buffers.reserve(deliveries.size());
    for (const os::ExecutionLog::Delivery& delivery : deliveries) {
        buffers.push_back(result.deliveries->expected_in(delivery.buffer));
    }
    LoggedExecution execution(log, recording);
    decode::Verdict verdict = decode::verify_periods(folder, buffers, execution);
    const std::uint64_t promised = instructions_outside_gaps(log, result.spans);
    if (const std::uint64_t found = instructions_promised_by(buffers); !verdict.failure && found < promised) {
        verdict.failure = fmt::format("{} instructions are missing that the report has in no gap", promised - found);
    }
    return verdict;
}

}  // namespace

decode::Verdict verify_sessions(const std::filesystem::path& folder, const SimulationResult& result,
                                const std::shared_ptr<RecordingReader>& recording) {
    decode::Verdict all;
    for (std::size_t number = 0; number < result.logs.size() && !all.failure; ++number) {
        if (!result.logs[number].has_trace) {
            continue;
        }
        const decode::Verdict verdict =
            verify_session(session_folder(folder, number), result.logs[number], result, recording);
        all.instructions += verdict.instructions;
        if (verdict.failure) {
            all.failure = (result.logs.size() > 1 ? fmt::format("session {}: ", number + 1) : "") + *verdict.failure;
        }
    }
    return all;
}

}  // namespace tracefab
