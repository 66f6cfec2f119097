#pragma once

#include <functional>
#include <set>
#include <stdexcept>
#include <string_view>

#include "catalogue/installation.hpp"
#include "report/run_report.hpp"
#include "run/run_config.hpp"

namespace tracefab {

class OutputFolder;
struct RunPlan;
class UserSignals;

/// A folder that has this in it is a sweep's, and no run may replace its results.
inline constexpr std::string_view sweep_state_name = ".tracefab-sweep";

/// SIGINT or SIGTERM ended the work.
struct Interrupted : std::runtime_error {
    explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}

    int signal;
};

/// Does one run, and replaces the results in config.out with its own. Throws InputError or Interrupted, which leave
/// that folder as it was. SIGINT or SIGTERM cuts the simulation short, and shows in the report; at any other time, or
/// a second time, it ends the process.
RunReport run(const RunConfig& config, const Installation& installation);

/// Simulates, and stages its files in the folder.
using Software = std::function<RunReport(const RunPlan&, const OutputFolder&, UserSignals&)>;
/// What run() does around any software: the plan, the folder and report.json.
RunReport run_with(const RunConfig& config, const Installation& installation, const Software& software);

/// The files that the run writes, whatever software drives it.
std::set<std::filesystem::path> common_file_names(const RunConfig& config, const RunPlan& plan);

}  // namespace tracefab
