#include "verify/truth.hpp"

#include <algorithm>

namespace tracefab::verify {

Truth::Truth(std::span<const ExecutionLog> logs, const std::shared_ptr<RecordingReader>& recording) {
    for (const ExecutionLog& log : logs) {
        for (const auto& [cpu, segments] : log.segments) {
            Cursor& cursor = cpus_.try_emplace(cpu, Cursor{SegmentReader(recording)}).first->second;
            for (const Segment& segment : segments) {
                if (segment.coverage == Coverage::Traced) {
                    cursor.traced.push_back(&segment);
                }
            }
        }
    }
    for (auto& [cpu, cursor] : cpus_) {
        std::ranges::stable_sort(cursor.traced, {}, &Segment::position);
    }
}

const Segment* Truth::Cursor::segment_at(std::uint64_t number) {
    if (last == nullptr || number - last->position >= last->count) {
        const auto next = std::ranges::partition_point(
            traced, [number](const Segment* each) { return each->position + each->count <= number; });
        last = next != traced.end() && (*next)->position <= number ? *next : nullptr;
    }
    return last;
}

std::optional<Truth::Instruction> Truth::at(CpuId cpu, std::uint64_t number) {
    const auto found = cpus_.find(cpu);
    const Segment* segment = found != cpus_.end() ? found->second.segment_at(number) : nullptr;
    if (segment == nullptr) {
        return std::nullopt;
    }
    return Instruction{found->second.reader.address_of(*segment, number - segment->position), segment->task};
}

}  // namespace tracefab::verify
