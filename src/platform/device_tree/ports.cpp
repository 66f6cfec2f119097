#include "platform/device_tree/ports.hpp"

#include <fmt/core.h>

namespace tracefab::dt {
namespace {

bool groups_ports(const Node& node) {
    return node.name == "in-ports" || node.name == "out-ports" || node.name == "ports";
}

std::optional<Endpoint> as_endpoint(const Node& node) {
    const Node* port = node.parent;
    if (port == nullptr || port->base_name() != "port") {
        return std::nullopt;
    }
    const Node& holder = *port->parent;
    return Endpoint{.node = &node,
                    .device = groups_ports(holder) ? holder.parent : &holder,
                    .port = port->cell("reg").value_or(0),
                    .is_input = holder.name == "in-ports" || (holder.name != "out-ports" && node.has("slave-mode"))};
}

void add_endpoints(const Node& port, std::vector<Endpoint>& endpoints) {
    for (const Node* child : port.children) {
        if (const std::optional<Endpoint> endpoint = as_endpoint(*child)) {
            endpoints.push_back(*endpoint);
        }
    }
}

}  // namespace

std::vector<Endpoint> endpoints_of(const Node& device) {
    std::vector<Endpoint> endpoints;
    for (const Node* child : device.children) {
        add_endpoints(*child, endpoints);
        if (groups_ports(*child)) {
            for (const Node* port : child->children) {
                add_endpoints(*port, endpoints);
            }
        }
    }
    return endpoints;
}

std::optional<Endpoint> remote_of(const Endpoint& endpoint) {
    const Node* node = endpoint.node->reference("remote-endpoint");
    if (node == nullptr) {
        return std::nullopt;
    }
    const std::optional<Endpoint> remote = as_endpoint(*node);
    if (!remote) {
        throw wrong_remote(endpoint, *node);
    }
    return remote;
}

InputError wrong_remote(const Endpoint& endpoint, const Node& named) {
    return endpoint.node->error(fmt::format("remote-endpoint names {}, which is not the endpoint of an {} port",
                                            named.path(), endpoint.is_input ? "output" : "input"));
}

}  // namespace tracefab::dt
