// The answer to "what is missing?".
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "verify/audit.hpp"
#include "verify/gap_history.hpp"
#include "verify/next_syncs.hpp"

namespace tracefab {

/// Instructions of one task on one CPU that a session asked for, and that its files do not hold whole.
struct Gap {
    std::size_t session = 0;
    CpuId cpu{};
    TaskId task{};
    Time start;
    Time end;
    std::uint64_t instructions = 0;
    std::string first_function;
    std::string last_function;
    LossInfo cause;
    Address first_address{};
    Address last_address{};                         ///< Of its last instruction, and not past it.
    std::uint64_t delivered_before = 0;             ///< Of the instructions that the session asked of this CPU.
    std::optional<verify::TracePlace> next_sync{};  ///< The first after it that the files have.
};

struct Gaps {
    static constexpr std::size_t most_listed = 1000;

    std::vector<Gap> listed;  ///< The earliest.
    GapHistory history;       ///< All of them, in less detail.
    std::uint64_t count = 0;
    std::uint64_t instructions = 0;
    std::uint64_t untraced = 0;     ///< Those instructions that ran while the tracer was off.
    std::string_view why_untraced;  ///< In the longest such gap.
    bool include_unwanted = false;  ///< Instructions that a tracer would have hidden, had it been on.
};

struct MissingCount {
    LossInfo cause;
    std::uint64_t instructions = 0;
};

/// Instructions with this cause lie in no gap, since they may not be missing at all.
inline bool is_unknown(const LossInfo& cause) {
    return cause.name == loss_causes[raw(Loss::Unknown)].name;
}

/// That of instructions which a session asked for, and which lie in no span. If they were traced, they were dropped.
const LossInfo& cause_without_span(Coverage coverage);

/// Adds to the entry of that cause.
void add_missing(std::vector<MissingCount>& counts, const LossInfo& cause, std::uint64_t instructions);

/// Gives a cause to what ran while a tracer had forgotten that it was enabled.
void add_lapses(const std::map<CpuId, std::vector<Lapse>>& lapses, verify::SpansOfCpu& spans);

/// Compares what each session asked for with what became of it. A log that counts all that retired has no gaps.
Gaps find_gaps(std::span<const ExecutionLog> logs, const verify::SpansOfCpu& spans,
               const std::map<EncoderId, CpuId>& cpus, const std::shared_ptr<RecordingReader>& recording);

struct SessionTotals {
    std::vector<MissingCount> missing;  ///< The instructions in all of its gaps.
    std::uint64_t captured = 0;         ///< The workload's own that it asked for, and that lie in no gap.
};
SessionTotals totals_of(const ExecutionLog& log, const verify::SpansOfCpu& spans);

}  // namespace tracefab
