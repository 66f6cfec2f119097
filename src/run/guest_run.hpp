#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "catalogue/installation.hpp"
#include "report/run_report.hpp"
#include "run/run_config.hpp"
#include "software/guest/boot_files.hpp"

namespace tracefab {

struct GuestRequest {
    guest::Software software;
    std::string kernel_arguments;
    std::optional<std::uint16_t> gdb_port;
};

/// Boots Linux on the config's platform, passes the command's output on to ours, and replaces the results in
/// config.out. Errors and signals are as for run().
RunReport run_guest(const RunConfig& config, const GuestRequest& request, const Installation& installation);

}  // namespace tracefab
