// The trace devices of a tree and the links between them, whether or not we model them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/input_error.hpp"
#include "platform/description/description.hpp"
#include "platform/device_tree/bindings.hpp"
#include "platform/device_tree/cpus.hpp"
#include "platform/device_tree/tree.hpp"

namespace tracefab::dt {

/// Its ends as a platform file writes them.
struct Wire {
    std::string from;
    std::string to;
};

/// An output that carries the trace of one source alone.
struct Reservation {
    unsigned output = 0;
    std::size_t target = 0;
    const Node* source = nullptr;
};

struct Device {
    const Node* node = nullptr;
    Binding binding;
    std::string name;  ///< In the platform.
    std::optional<Address> base;
    std::optional<Window> window;
    std::optional<CpuId> cpu;
    std::size_t inputs = 0;           ///< One more than its highest input port.
    std::vector<Connection> outputs;  ///< Their targets index Fabric::devices.
    std::vector<Reservation> reservations;
    std::vector<Wire> triggers;    ///< A CTI's.
    bool stands_in = false;        ///< A static link of ours, in place of one that we do not model.
    bool feeds_idle_sink = false;  ///< A funnel that stays without trace, for the sake of a sink that gets none.
    std::string absence;           ///< Why it is left out, such as "is disabled"; empty if it is kept.

    /// What is wrong with its node. Neither counts unless trace goes through it.
    std::optional<InputError> fault;
    std::vector<std::string> warnings;

    bool is_kept() const { return absence.empty(); }
    /// A device that we do not model has no traits.
    const ComponentType& type() const {
        static constexpr ComponentType unknown{.role = Role::Cpu};
        return binding.type != nullptr ? *binding.type : unknown;
    }
    bool has_role(Role role) const { return type().role == role; }
    bool is_source() const { return has_role(Role::Source); }
    bool is_sink() const { return has_role(Role::Sink); }
    /// Its first compatible string, in quotes.
    std::string compatible() const;
    /// Words for a message, such as: is not modelled ("arm,coresight-etm3x").
    std::string unmodelled() const;
};

struct Fabric {
    ComponentTypes types;
    std::vector<Device> devices;  ///< In the tree's order, then those that only a link reveals.
    std::vector<std::string> warnings;
};

/// The absence of a device whose status, or whose bus's, is not okay.
inline constexpr std::string_view disabled = "is disabled";

/// That of the one node for all TRBEs, which is no loss.
inline constexpr std::string_view is_shared_out = "stands for a device in each CPU";

Fabric read_fabric(const Tree& tree, ComponentTypes types, std::span<const CpuNode> cpus, bool include_disabled);

}  // namespace tracefab::dt
