#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "machine/records/records.hpp"
#include "platform/diagnosis.hpp"
#include "report/activity.hpp"
#include "report/expectation_result.hpp"
#include "report/gaps.hpp"
#include "software/guest/findings.hpp"
#include "software/linux/kernel/workload_pace.hpp"
#include "software/script/findings.hpp"
#include "tracefab/base/component.hpp"
#include "verify/verdict.hpp"
#include "workload/program_ending.hpp"

namespace tracefab {

enum class Outcome : std::uint8_t { Finished, Limit, Hang };

struct MissingCount {
    LossInfo cause;
    std::uint64_t instructions = 0;
};

/// Adds to the entry of that cause.
inline void add_missing(std::vector<MissingCount>& counts, const LossInfo& cause, std::uint64_t instructions) {
    const auto known = std::ranges::find(counts, cause.name, [](const MissingCount& each) { return each.cause.name; });
    (known != counts.end() ? *known : counts.emplace_back(MissingCount{cause})).instructions += instructions;
}

struct InstructionCounts {
    std::uint64_t retired = 0;
    std::uint64_t traced = 0;
    std::uint64_t dropped = 0;     ///< Lost to an encoder's overflow.
    std::uint64_t delivered = 0;   ///< Traced, and the files decode to them.
    std::uint64_t missing = 0;     ///< The rest of those traced.
    std::uint64_t misleading = 0;  ///< The files decode to them, but they did not run there.
    bool is_exact = false;         ///< If not, the files are unknown, and some of the missing may decode.
    std::vector<MissingCount> missing_by_cause;
};

/// What one session left for the user. Software without a kernel counts as one.
struct SessionSummary {
    bool has_perf_data = false;
    bool has_trace = false;
    bool has_samples = false;
    bool seems_of_guest = false;         ///< To perf 6.12 and later, the kernel does in trace without context IDs.
    std::vector<std::string> snapshots;  ///< The folders that together give all of its trace.
    std::string why_empty;               ///< Unless its trace holds an instruction, or it wanted none.
};

/// Where the files of a session go, counted from 0: the first in the folder itself, the others in "session2" and so on.
inline std::filesystem::path session_folder(const std::filesystem::path& folder, std::size_t number) {
    return number == 0 ? folder : folder / ("session" + std::to_string(number + 1));
}

struct ComponentCounters {
    std::string name;
    std::vector<Counter> counters;
};

/// All that a run found. Nothing in it depends on the host.
struct RunReport {
    Outcome outcome = Outcome::Finished;
    Time time;
    std::string platform;
    std::string task;
    ProgramEnding program;  ///< How the workload ends, if the run gets that far.
    CpuId cpu{};
    std::string sink;
    bool has_trace = true;       ///< Not if every session only samples.
    bool has_perf_data = false;  ///< This and the next are of the first session.
    bool has_snapshot = true;
    bool is_riscv = false;  ///< Then neither perf nor OpenCSD can decode its trace.
    std::size_t sessions = 1;
    std::vector<SessionSummary> session_summaries;
    std::size_t repeats = 1;      ///< How often the workload began.
    std::size_t client_cpus = 0;  ///< With a client in place of Linux: how many CPUs each ran the workload.
    Gaps gaps;
    os::WorkloadPace pace;
    std::optional<os::WorkloadPace> untraced_pace;  ///< Of the same run without a session.
    std::uint64_t captured_instructions = 0;        ///< Those of the workload that each job's first session holds.
    int ending_signal = 0;                          ///< The user cut the run short with this.
    InstructionCounts instructions;
    std::uint64_t overflows = 0;
    ByteAccount bytes;
    std::uint64_t undecodable_bytes = 0;
    Records records;
    std::vector<Misuse> misuse;
    std::optional<Diagnosis> hang;
    std::optional<script::Findings> script;
    std::optional<guest::Findings> guest;
    std::vector<ComponentCounters> components;
    Activity activity;
    std::optional<verify::Verdict> verdict;
    std::vector<std::string> warnings;
    std::vector<ExpectationResult> expectations;

    bool has_program_failed() const { return outcome == Outcome::Finished && program.is_bad(); }
};

}  // namespace tracefab
