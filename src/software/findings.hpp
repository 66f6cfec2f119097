// What any software has to say of its run. The report takes it as it is, and never asks whose it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "machine/delivery/message_file.hpp"
#include "machine/records/execution_log.hpp"
#include "platform/diagnosis.hpp"
#include "software/linux/kernel/workload_pace.hpp"
#include "workload/program_ending.hpp"

namespace tracefab {

class RecordingReader;

enum class Outcome : std::uint8_t { Finished, Limit, Hang, Abort };

/// What one session left for the user. Software without a kernel counts as one.
struct SessionSummary {
    std::string name;  ///< If it goes by the name of its file, and not by its number.
    bool has_perf_data = false;
    bool has_trace = false;
    bool has_samples = false;
    bool seems_of_guest = false;         ///< To perf 6.12 and later, the kernel does in trace without context IDs.
    bool counts_as_captured = false;     ///< It is the first of its job, which stands for the others.
    std::vector<std::string> snapshots;  ///< The folders that together give all of its trace.
    /// Follows the word "since". Software says why it would be; the audit clears that, or names a loss instead.
    std::string why_empty;
    std::vector<std::string> losses;  ///< The audit's count of missing instructions for each cause, in words.
};

/// Where the files of a session go, counted from 0: the first in the folder itself, the others in "session2" and so on.
inline std::filesystem::path session_folder(const std::filesystem::path& folder, std::size_t number) {
    return number == 0 ? folder : folder / ("session" + std::to_string(number + 1));
}

/// A value of report.json that fails the run, unless an expectation names it.
struct Mishap {
    std::string path;
    Json usual;
    Json actual;
};

struct Findings {
    /// What a run without any trace means.
    enum class Silence : std::uint8_t { IsAFault, MayBeMeant, IsMeant };

    Outcome outcome = Outcome::Finished;
    int ending_signal = 0;  ///< The user cut the run short with this.
    std::optional<Diagnosis> hang;
    std::string subject;    ///< What ran, up to the platform's name: "sort on CPU 0 of".
    ProgramEnding program;  ///< How the workload ends, if the run gets that far.
    std::vector<std::string> warnings;

    std::string sink;
    bool has_trace = true;       ///< Not if every session only samples.
    bool has_perf_data = false;  ///< This and the next are of the first session.
    bool has_snapshot = true;
    Silence silence = Silence::IsAFault;
    std::vector<SessionSummary> session_summaries;
    std::vector<ExecutionLog> logs;  ///< One for each of those, if a workload ran.
    std::vector<MessageFile> message_files;
    std::shared_ptr<RecordingReader> truth;   ///< What the logs point into, unless that is the workload.
    std::string first_flaw;                   ///< How a file differs from what the sinks gave. It fails --verify.
    std::string other_loss;                   ///< What is missing, though it lies in no gap.
    const LossInfo* why_no_source = nullptr;  ///< Why no decoder can tell whose the sink's bytes are, if none can.
    std::string why_repeated;                 ///< Why bytes would be delivered twice, if that is known.

    os::WorkloadPace pace;
    std::optional<os::WorkloadPace> untraced_pace;  ///< Of the same run without a session.
    bool has_untraced_run_failed = false;

    std::optional<JsonMember> section;  ///< For report.json, in place of the program's ending and the cost of tracing.
    std::string lines;                  ///< For the summary.
    /// The commands that open its files in that folder, if they do not have the names that sessions give them.
    std::function<std::string(const std::filesystem::path&)> open_lines;
    std::vector<std::string> failures;  ///< Each fails the run.
    std::vector<Mishap> mishaps;
    std::string headline;  ///< Unless it is empty, the page begins with this and the start of its cause.
    std::string headline_cause;
};

}  // namespace tracefab
