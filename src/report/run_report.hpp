#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "machine/records/records.hpp"
#include "report/activity.hpp"
#include "report/expectation_result.hpp"
#include "software/findings.hpp"
#include "text/wording.hpp"
#include "tracefab/base/component.hpp"
#include "verify/gap_finder.hpp"

namespace tracefab {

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

/// Of stores to the STMs.
struct MessageCounts {
    std::uint64_t traced = 0;
    std::uint64_t dropped = 0;
    std::uint64_t ignored = 0;
    std::uint64_t delivered = 0;   ///< Traced, and the files decode to them.
    std::uint64_t misleading = 0;  ///< The files decode to them, but they were not written so.
    std::uint64_t bytes = 0;
    Time stalls;
    bool is_damaged = false;  ///< Some sink has damaged frames, as it was set to.

    std::uint64_t written() const { return traced + dropped + ignored; }
    std::uint64_t missing() const { return traced - delivered; }
    bool is_of_use() const { return written() != 0 || bytes != 0; }
};

struct ComponentCounters {
    std::string name;
    std::vector<Counter> counters;

    /// Zero if it has no such counter.
    std::uint64_t value_of(std::string_view key) const {
        const auto counter = std::ranges::find(counters, key, &Counter::name);
        return counter != counters.end() ? counter->value : 0;
    }
};

/// All that a run found: its software, its hardware and the audit of its files. No output of it depends on the host.
struct RunReport : Findings {
    Time time;
    std::string platform;
    bool is_riscv = false;  ///< Then neither perf nor OpenCSD can decode its trace.
    Gaps gaps;
    std::uint64_t captured_instructions = 0;  ///< Those of the workload that each job's first session holds.
    InstructionCounts instructions;
    MessageCounts messages;
    std::uint64_t overflows = 0;
    ByteAccount bytes;
    std::uint64_t undecodable_bytes = 0;
    Records records;
    std::vector<Misuse> misuse;
    std::vector<ComponentCounters> components;
    std::vector<std::string> closed_ports;  ///< The components that lost bytes at one.
    Activity activity;
    std::optional<verify::Verdict> verdict;
    std::vector<ExpectationResult> expectations;

    std::size_t sessions() const { return session_summaries.size(); }
    std::string name_of_session(std::size_t number) const {
        const std::string& name = session_summaries.at(number).name;
        return name.empty() ? "session " + std::to_string(number + 1) : printable(name);
    }
    bool has_program_failed() const { return outcome == Outcome::Finished && program.is_bad(); }
};

}  // namespace tracefab
