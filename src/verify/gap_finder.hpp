// The answer to "what is missing?".
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "verify/audit.hpp"
#include "verify/gap_history.hpp"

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

/// Adds to the entry of that cause.
void add_missing(std::vector<MissingCount>& counts, const LossInfo& cause, std::uint64_t instructions);

/// Gives a cause to what ran while a tracer had forgotten that it was enabled.
void add_lapses(const std::map<CpuId, std::vector<Lapse>>& lapses, verify::SpansOfCpu& spans);

/// Compares what each session asked for with what became of it. A log that counts all that retired has no gaps.
Gaps find_gaps(std::span<const ExecutionLog> logs, const verify::SpansOfCpu& spans,
               const std::shared_ptr<RecordingReader>& recording);

struct SessionTotals {
    std::vector<MissingCount> missing;  ///< The instructions in all of its gaps.
    std::uint64_t captured = 0;         ///< The workload's own that it asked for, and that lie in no gap.
};
SessionTotals totals_of(const ExecutionLog& log, const verify::SpansOfCpu& spans);

}  // namespace tracefab
