// Which instructions the files of a run really give, and why not the others.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/recording/reader.hpp"
#include "machine/records/execution_log.hpp"
#include "tracefab/base/ledger/lapse_log.hpp"
#include "tracefab/base/ledger/sync_log.hpp"
#include "verify/messages.hpp"

namespace tracefab::verify {

/// What the ledger says of a run.
struct Books {
    std::map<EncoderId, CpuId> cpus;
    std::map<CpuId, std::vector<TracedSpan>> spans;
    std::map<CpuId, std::vector<Lapse>> lapses;
    std::vector<Mapping> strays;  ///< As ImageCheck has them.
    MessageLogs messages;
};

/// Traced instructions with one fate, counted as SyncPoint::position is.
struct FateSpan {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    const LossInfo* cause = nullptr;  ///< Null if they decode.
};
using SpansOfCpu = std::map<CpuId, std::vector<FateSpan>>;

inline constexpr const char* empty_trace_failure = "the trace holds no instruction";

struct Verdict {
    std::uint64_t instructions = 0;  ///< Decoded and found right.
    std::optional<std::string> failure;
};

struct Audit {
    SpansOfCpu spans;
    std::uint64_t misleading = 0;    ///< Instructions that decode, and did not run there.
    std::uint64_t useful_bytes = 0;  ///< Delivered, and after a sync that a decoder picks up at.
    std::vector<std::uint64_t> instructions_of_session;
    std::optional<Verdict> verdict;
};

/// Whether a span with this cause has its bytes in some file.
bool is_of_delivered_bytes(const LossInfo& cause);

enum class Depth : std::uint8_t {
    WhatIsInDoubt,  ///< Of a run that lost nothing, nothing is decoded.
    Everything,     ///< It gives the same figures, and a verdict on them. An empty trace fails.
};

Audit audit(std::span<const ExecutionLog> logs, const Books& books, const std::shared_ptr<RecordingReader>& recording,
            Depth depth);

}  // namespace tracefab::verify
