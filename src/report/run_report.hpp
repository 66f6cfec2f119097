#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bridge/linux/findings.hpp"
#include "bridge/script/findings.hpp"
#include "decode/verify.hpp"
#include "os/records.hpp"
#include "os/workload_pace.hpp"
#include "platform/diagnosis.hpp"
#include "report/activity.hpp"
#include "report/expectation_result.hpp"
#include "report/gaps.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab {

enum class Outcome : std::uint8_t { Finished, Limit, Hang };

struct InstructionCounts {
    std::uint64_t retired = 0;
    std::uint64_t traced = 0;
    std::uint64_t dropped = 0;             ///< Lost to an encoder's overflow.
    std::uint64_t delivered = 0;           ///< Traced, in sync periods of which every byte was delivered.
    std::uint64_t missing = 0;             ///< Traced, in the other periods.
    bool some_missing_may_decode = false;  ///< One of those periods lost only its end.
};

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
    CpuId cpu{};
    std::string sink;
    bool has_trace = true;       ///< Not if every session only samples.
    bool has_perf_data = false;  ///< This and the next two are of the first session.
    bool has_snapshot = true;
    bool has_sample_file = false;
    bool is_riscv = false;  ///< Then neither perf nor OpenCSD can decode its trace.
    std::size_t sessions = 1;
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
    os::Records records;
    std::vector<Misuse> misuse;
    std::optional<Diagnosis> hang;
    std::optional<script::Findings> script;
    std::optional<guest::Findings> guest;
    std::vector<ComponentCounters> components;
    Activity activity;
    std::optional<decode::Verdict> verdict;
    std::vector<std::string> warnings;
    std::vector<ExpectationResult> expectations;
};

}  // namespace tracefab
