// What a sweep found. Nothing in it depends on the order or the place in which the points ran.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "batch/test_status.hpp"
#include "config/json.hpp"

namespace tracefab::sweep {

/// By TestStatus.
inline constexpr std::array<std::string_view, 4> status_names{"pass", "fail", "error", "crash"};

/// The paths into report.json that every sweep measures.
inline constexpr std::array<std::string_view, 12> standard_measures{"outcome",
                                                                    "time_ns",
                                                                    "instructions.retired",
                                                                    "instructions.traced",
                                                                    "instructions.dropped",
                                                                    "instructions.missing",
                                                                    "bytes.produced",
                                                                    "bytes.delivered",
                                                                    "bytes.in_flight",
                                                                    "bytes.lost",
                                                                    "gap_totals.count",
                                                                    "workload.slowdown"};

/// A sweep of a guest measures these too, as though they had been asked for.
inline constexpr std::array<std::string_view, 3> guest_measures{"instructions.delivered", "guest.flaw_count",
                                                                "guest.exit_status"};

struct Value {
    std::string text;          ///< As `tracefab run` takes it.
    Json number;               ///< In bytes, hertz or nanoseconds, if it has a unit; null if it is no number.
    std::string label = text;  ///< For people: with its unit, and the same however it was spelt.
};

/// Something that a point was expected to do, and did not.
struct Unmet {
    std::string path;     ///< That of the expectation; or "verify" or "software".
    std::string message;  ///< With what was expected, and what was found.
};

struct PointResult {
    TestStatus status = TestStatus::Crashed;
    std::string reason;  ///< Why it did not pass.
    std::vector<Unmet> failed;
    std::vector<std::string> warnings;
    std::vector<Json> measures;  ///< None unless it is finished.

    /// Whether another try would give the same.
    bool is_finished() const { return status == TestStatus::Passed || status == TestStatus::Failed; }
};

struct Row {
    std::vector<Value> values;
    std::uint32_t seed = 0;
    const PointResult* result = nullptr;  ///< Null if the point has not run.
    std::string command;
    std::string folder;  ///< Where its files are kept, within the sweep's folder.
};

/// The answer to --find, for one combination of the other values.
struct Finding {
    enum class Kind : std::uint8_t { HoldsFrom, HoldsUpTo, HoldsThroughout, NeverHolds, Undecided };

    std::vector<Value> values;
    Kind kind = Kind::Undecided;
    std::optional<Value> holds_at;
    std::optional<Value> fails_at;
    std::size_t crossings = 0;
    std::optional<Value> nearest_failure;  ///< `fails_at`, or the highest sample if none holds.
    std::vector<Unmet> failed;             ///< There, with the first seed that failed.
};

struct Results {
    std::vector<std::string> paths;       ///< Those of --vary, then that of --find.
    std::vector<std::string_view> units;  ///< Of each path's numbers, such as "bytes"; empty if they have none.
    std::size_t seeds = 0;                ///< Zero without --seeds.
    std::vector<std::string> measures;
    bool keeps_files = false;
    std::vector<Row> rows;  ///< The seed changes fastest, and then the last path.
    std::vector<Finding> findings;
    std::vector<std::string> warnings;

    bool is_map() const { return paths.size() == 2 && findings.empty(); }
};

}  // namespace tracefab::sweep
