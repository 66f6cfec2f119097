#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "machine/records/execution_log.hpp"
#include "verify/segment_reader.hpp"

namespace tracefab::verify {

/// What one CPU really ran while some session traced it.
class CpuTruth {
public:
    explicit CpuTruth(const std::shared_ptr<RecordingReader>& recording) : reader_(recording) {}

    void add_list(const SegmentList& list) { lists_.push_back(&list); }

    /// Instructions at consecutive addresses, from that number on. There are none if it was not traced. It is fastest
    /// for rising numbers.
    Block block_from(std::uint64_t number) {
        const bool is_traced = number - segment_.position < segment_.count || find_segment(number);
        return is_traced ? reader_.block_from(segment_, number - segment_.position) : Block{};
    }
    /// Of the last block.
    TaskId task() const { return segment_.task; }
    std::optional<Address> address_at(std::uint64_t number) {
        const Block block = block_from(number);
        return block.count != 0 ? std::optional(block.start) : std::nullopt;
    }

private:
    bool find_segment(std::uint64_t number);

    SegmentReader reader_;
    std::vector<const SegmentList*> lists_;
    std::size_t list_ = 0;  ///< That of `segment_`.
    Segment segment_;
};

class Truth {
public:
    Truth(std::span<const ExecutionLog> logs, std::shared_ptr<RecordingReader> recording);

    CpuTruth& of(CpuId cpu) { return cpus_.try_emplace(cpu, recording_).first->second; }

private:
    std::shared_ptr<RecordingReader> recording_;
    std::map<CpuId, CpuTruth> cpus_;
};

}  // namespace tracefab::verify
