// A run whose registers are driven over the network, by a debugger or by Arm's CoreSight tools.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "software/debug/listener.hpp"
#include "software/software.hpp"

namespace tracefab::debug {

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

/// The first SIGINT or SIGTERM after it has begun to listen is the ordinary end.
class Server final : public Software {
public:
    explicit Server(ServeRequest request) : request_(std::move(request)) {}

    std::string_view name() const override { return "the client"; }
    Replays prepare(Stage& stage) override;
    FileNames file_names(const Stage& stage) const override;
    Findings run(Stage& stage) override;

private:
    ServeRequest request_;
    std::vector<CpuId> cpus_;
    std::optional<Listener> listener_;
};

}  // namespace tracefab::debug
