#include "verify/truth.hpp"

#include <utility>

namespace tracefab::verify {

bool CpuTruth::find_segment(std::uint64_t number) {
    for (std::size_t tried = 0; tried < lists_.size(); ++tried, list_ = (list_ + 1) % lists_.size()) {
        if (const std::optional<Segment> found = lists_[list_]->traced_at(number)) {
            segment_ = *found;
            return true;
        }
    }
    return false;
}

Truth::Truth(std::span<const ExecutionLog> logs, std::shared_ptr<RecordingReader> recording)
    : recording_(std::move(recording)) {
    for (const ExecutionLog& log : logs) {
        for (const auto& [cpu, segments] : log.segments) {
            of(cpu).add_list(segments);
        }
    }
}

}  // namespace tracefab::verify
