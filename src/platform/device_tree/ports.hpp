// The ends of links, under both bindings: `in-ports` and `out-ports`, or the older `ports` with `slave-mode`.
#pragma once

#include <optional>
#include <vector>

#include "platform/device_tree/tree.hpp"

namespace tracefab::dt {

struct Endpoint {
    const Node* node = nullptr;
    const Node* device = nullptr;
    unsigned port = 0;
    bool is_input = false;
};

std::vector<Endpoint> endpoints_of(const Node& device);

/// What its `remote-endpoint` names, if it has one. Throws unless that is an endpoint, of either direction.
std::optional<Endpoint> remote_of(const Endpoint& endpoint);
/// For a `remote-endpoint` that names no endpoint of the other direction.
InputError wrong_remote(const Endpoint& endpoint, const Node& named);

}  // namespace tracefab::dt
