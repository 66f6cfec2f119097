#pragma once

#include <memory>

#include "catalogue/installation.hpp"
#include "host/interrupted.hpp"
#include "report/run_report.hpp"
#include "run/run_config.hpp"

namespace tracefab {

class Software;

/// Does one run, and replaces the results in config.out with its own. Throws InputError or Interrupted, which leave
/// that folder as it was. SIGINT or SIGTERM cuts the simulation short if the software allows; at any other time, or
/// a second time, it ends the process. Without `software`, that is the config's guest or script, or else the Linux
/// model.
RunReport run(const RunConfig& config, const Installation& installation, std::shared_ptr<Software> software = nullptr);

}  // namespace tracefab
