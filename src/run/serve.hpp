// A run whose registers are driven over the network, by a debugger or by Arm's CoreSight tools.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "catalogue/installation.hpp"
#include "report/run_report.hpp"
#include "run/run_config.hpp"

namespace tracefab {

struct ServeRequest {
    enum class Protocol : std::uint8_t { RemoteBitbang, Devmemd };

    Protocol protocol = Protocol::RemoteBitbang;
    Json address;              ///< "[ADDRESS:]PORT".
    Time step;                 ///< What a cycle of TCK, or a request to devmemd, takes.
    std::optional<Json> cpus;  ///< Those that run the workload, if not CPU 0 alone.
    bool ends_with_first_client = false;

    std::function<void(const std::string& address)> on_listening;
    /// For what the user should hear at once.
    std::function<void(const std::string&)> warn;
};

/// As run(), but the first SIGINT or SIGTERM after it has begun to listen is the ordinary end.
/// Without a workload in `config`, the shipped sort runs.
RunReport serve(RunConfig config, const ServeRequest& request, const Installation& installation);

}  // namespace tracefab
