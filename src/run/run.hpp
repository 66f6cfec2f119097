#pragma once

#include <stdexcept>

#include "report/run_report.hpp"
#include "run/installation.hpp"
#include "run/run_config.hpp"

namespace tracefab {

/// SIGINT or SIGTERM came while the program was being captured.
struct Interrupted : std::runtime_error {
    explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}

    int signal;
};

/// Does one run, and replaces the results in config.out with its own. Throws InputError or Interrupted, which leave
/// that folder as it was. SIGINT or SIGTERM cuts the simulation short, and shows in the report; at any other time, or
/// a second time, it ends the process.
RunReport run(const RunConfig& config, const Installation& installation);

}  // namespace tracefab
