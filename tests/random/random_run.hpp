// A seeded run over every feature: a board, a workload, and sessions or a register script.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "random/choices.hpp"

namespace tracefab::test {

using Settings = std::map<std::string, std::string>;

struct Board {
    std::string platform;  ///< A name, or a file beside the config.
    unsigned cpus = 2;
    bool is_riscv = false;
    std::vector<std::string> perf_sinks;  ///< Those that every CPU reaches. Without any, each has its own.
    std::vector<std::string> etrs;
    std::string port;            ///< A TPIU, if it has one.
    std::string tracer = "etm";  ///< Their names, less the number.

    bool has_trbes() const { return platform == "n2"; }
};

/// Each may write files into `folder`, and add to `set`.
Board draw_board(Choices& choices, const std::filesystem::path& folder, Settings& set);
Board draw_armv9_board(Choices& choices, Settings& set);
/// Writes workload.tfr.
void draw_workload(Choices& choices, const Board& board, const std::filesystem::path& folder);
Json draw_sessions(Choices& choices, const Board& board, Settings& set);
/// For a Juno or a K3.
Json draw_script(Choices& choices, const Board& board);
/// Draws idle states and runtime PM, and returns a schedule of gates, frequencies, resets and hotplug.
Json draw_power(Choices& choices, const Board& board, const std::filesystem::path& folder, Settings& set);

/// From this seed on, the board has ETEs.
inline constexpr unsigned first_armv9_seed = 1'000'000;
/// From this one on, the board is of any kind, and things are switched.
inline constexpr unsigned first_power_seed = 2'000'000;

/// Writes run.json and all that it names, and returns what that holds.
Json draw_run(unsigned seed, const std::filesystem::path& folder);

}  // namespace tracefab::test
