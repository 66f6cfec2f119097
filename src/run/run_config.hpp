// What a run is to do, from a config file, from flags, or from both.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "config/settings.hpp"
#include "expect/expectations.hpp"
#include "platform/description/power_switches.hpp"
#include "report/probes/wave_plan.hpp"
#include "software/guest/guest.hpp"
#include "software/linux/plan.hpp"
#include "software/script/source.hpp"
#include "text/names.hpp"

namespace tracefab {

struct RunConfig {
    /// A program to capture first.
    using Command = std::vector<std::string>;

    std::optional<Json> platform;
    std::filesystem::path platform_relative_to;
    Settings settings;
    std::vector<TimedSwitch> schedule;

    /// A recording, or a command.
    std::variant<std::monostate, std::filesystem::path, Command> workload;
    std::optional<std::filesystem::path> sysroot;
    std::vector<std::string> environment;  ///< Of the command, as NAME=VALUE.
    os::SessionRequest session;
    std::vector<os::SessionRequest> other_sessions;  ///< They run at the same time.
    std::optional<script::Source> script;            ///< Takes the place of the Linux model, and so of the session.
    std::optional<guest::Request> guest;             ///< Takes the place of all these, from the workload on.

    std::filesystem::path out = "out";
    std::optional<Time> limit;
    std::optional<Time> duration;  ///< The workload starts over until this much time has passed.
    std::optional<std::uint64_t> shuffle_seed;
    std::uint32_t seed = 0;  ///< Changes every random choice. With 0, they are as their own seeds make them.
    std::size_t repeat = 1;  ///< Sessions, one after another on the same hardware.
    bool timing = false;
    bool verify = false;
    bool lockstep = false;
    bool register_log = false;
    bool timeline = false;
    bool truth = false;
    WaveRequest waves;
    Expectations expectations;

    std::vector<std::string> keys;  ///< Those by which the file asks for something, in its order.
    std::vector<std::string> warnings;

    bool has_key(std::string_view key) const { return std::ranges::count(keys, key) != 0; }
    /// Warns of those among `idle` that the file has. `reason` follows the word "since".
    void warn_of_keys(const Names& idle, std::string_view reason);

    bool has_workload() const { return !std::holds_alternative<std::monostate>(workload); }
    /// How much of the workload the run can get through, if that is bounded.
    std::optional<Time> longest_workload() const {
        return limit && duration ? std::min(limit, duration) : std::max(limit, duration);
    }
};

/// The options of a session that flags and sweeps lay over a config's.
struct SessionChanges {
    std::optional<Json> events;  ///< One, or a list.
    std::optional<Json> aux_size, cpus, count, frequency;
    std::optional<Json> snapshot, snapshot_every, snapshot_at, poll_every;
    std::optional<Json> buffer_size;

    /// Each wins over what the session has against it.
    void apply_to(os::SessionRequest& session) const;
};

/// Paths in the file are relative to it.
RunConfig read_run_config(const std::filesystem::path& file);

/// Those that are keys and flags alike: limit, for, repeat, shuffle and seed. `find` gives a value by its name.
void read_numbers(const std::function<std::optional<Json>(std::string_view)>& find, RunConfig& config);
std::uint32_t parse_seed(const Json& value);

}  // namespace tracefab
