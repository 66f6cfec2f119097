#include "platform/device_tree/pruning.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/lists.hpp"
#include "platform/device_tree/loops.hpp"
#include "platform/device_tree/reach.hpp"
#include "platform/device_tree/reservations.hpp"

namespace tracefab::dt {
namespace {

constexpr std::string_view ends_at = "leads to ";

/// Leaves the device out unless its trace can reach a sink, and drops its links to those that are left out.
void trim_dead_ends(Device& device, Fabric& fabric, std::set<const Device*>& trimmed) {
    if (!device.is_kept() || !trimmed.insert(&device).second) {
        return;
    }
    std::string cause = "has no link from its output";
    std::erase_if(device.outputs, [&](const Connection& link) {
        Device& target = fabric.devices[link.target];
        trim_dead_ends(target, fabric, trimmed);
        if (!target.is_kept()) {
            cause = target.absence.starts_with(ends_at)
                        ? target.absence
                        : fmt::format("{}{}, which {}", ends_at, target.node->path(), target.absence);
        }
        return !target.is_kept();
    });
    if (device.outputs.empty() && (device.type().makes_trace() || device.has_role(Role::Link))) {
        device.absence = cause;
    }
}

void trim_dead_ends(Fabric& fabric) {
    std::set<const Device*> trimmed;
    for (Device& device : fabric.devices) {
        trim_dead_ends(device, fabric, trimmed);
    }
}

void refuse_excess_outputs(const Fabric& fabric) {
    for (const Device& device : fabric.devices) {
        const PortGroup& ports = device.type().outputs;
        const std::size_t most = std::max(ports.count, 1U);
        if (device.is_kept() && ports.exists() && device.outputs.size() > most) {
            const auto targets = list_of(device.outputs, [&fabric](const Connection& link) {
                return fmt::format("port {} to {}", link.output, fabric.devices[link.target].node->path());
            });
            throw device.node->error(
                fmt::format("this {} has {} outputs ({}), but its model has only {}; remove the rest",
                            device.type().name, targets.size(), fmt::join(targets, ", "), most));
        }
    }
}

/// Each kept device's links in, by its index.
std::map<std::size_t, std::vector<Connection*>> feeds_of(Fabric& fabric) {
    std::map<std::size_t, std::vector<Connection*>> feeds;
    for (Device& device : fabric.devices) {
        if (device.is_kept()) {
            for (Connection& link : device.outputs) {
                feeds[link.target].push_back(&link);
            }
        }
    }
    return feeds;
}

/// Leaves out each link and sink that no source's trace can reach, whatever is wrong with it, and throws the fault of
/// any other.
void trim_unfed(Fabric& fabric) {
    std::vector<std::size_t> starts;
    for (std::size_t index = 0; index < fabric.devices.size(); ++index) {
        const Device& device = fabric.devices[index];
        const bool may_be_tracer = device.fault && device.binding.type == nullptr && device.node->has("cpu");
        if (device.type().makes_trace() || may_be_tracer || device.feeds_idle_sink) {
            starts.push_back(index);
        }
    }
    std::set<const Device*> fed;
    for (const std::size_t index : reached_from(fabric, starts)) {
        const Device& device = fabric.devices[index];
        if (device.fault) {
            throw InputError(*device.fault);
        }
        fed.insert(&device);
    }
    for (Device& device : fabric.devices) {
        if (device.is_kept() && !fed.contains(&device) && !device.has_role(Role::Trigger)) {
            device.absence = device.stands_in ? device.unmodelled() : "is fed by nothing that is modelled";
        }
    }
}

/// A funnel keeps its spare inputs, as far as our model has any.
void drop_excess_inputs(Fabric& fabric) {
    for (const auto& [index, links] : feeds_of(fabric)) {
        Device& device = fabric.devices[index];
        const ComponentType& type = *device.binding.type;  // What is kept is modelled.
        const ParameterValues defaults = type.model.defaults();
        const ParameterValue* count = find_value(defaults, type.inputs.count_parameter);
        const auto is_modelled = [count](const Connection* link) { return link->input < count->info->max; };
        if (count != nullptr && std::ranges::all_of(links, is_modelled)) {
            device.inputs = std::min<std::size_t>(device.inputs, count->info->max);
        }
    }
}

/// The ports of a link that we do not model may have any numbers.
void renumber_stand_ins(Fabric& fabric) {
    for (auto& [index, links] : feeds_of(fabric)) {
        if (Device& device = fabric.devices[index]; device.stands_in) {
            device.inputs = 0;
            for (Connection* link : links) {
                link->input = static_cast<unsigned>(device.inputs++);
            }
            unsigned number = 0;
            for (Connection& link : device.outputs) {
                link.output = number++;
            }
            fabric.warnings.push_back(fmt::format("{} {}; the static {} {} passes trace through it",
                                                  device.node->path(), device.unmodelled(), device.type().name,
                                                  device.name));
        }
    }
}

InputError lack_of_etms(const Fabric& fabric, const Tree& tree) {
    std::set<std::string> present;
    for (const Device& device : fabric.devices) {
        present.insert(device.compatible());
    }
    return tree.error(fmt::format(
        "has no ETMv4 (\"arm,coresight-etm4x\"), no ETE and no RISC-V encoder, so there is nothing to trace with; {}",
        present.empty() ? "it describes no trace device at all"
                        : fmt::format("it has only {}", fmt::join(present, ", "))));
}

void require_traced_cpu(const Fabric& fabric, const Tree& tree) {
    if (std::ranges::any_of(fabric.devices, [](const Device& each) { return each.is_source() && each.is_kept(); })) {
        return;
    }
    const Device* first = first_where(fabric.devices, &Device::is_source);
    if (first == nullptr) {
        throw lack_of_etms(fabric, tree);
    }
    const bool has_disabled_sink =
        first->type().has_system_registers && std::ranges::any_of(fabric.devices, [](const Device& each) {
            return each.type().is_core_sink() && each.absence == disabled;
        });
    std::string_view remedy;
    if (has_disabled_sink) {
        remedy = ", and the TRBE is disabled; --include-disabled takes it anyway";
    } else if (first->absence.ends_with(disabled)) {
        remedy = "; --include-disabled takes it anyway";
    } else if (first->absence.ends_with(would_get_through)) {
        remedy = "; remove that output's source or filter-source to import it without the filter";
    }
    const std::string_view kind = first->type().sends_messages()       ? "encoder"
                                  : first->type().has_system_registers ? "ETE"
                                                                       : "ETMv4";
    throw tree.error(
        fmt::format("no {} has a path to a sink: {} {}{}", kind, first->node->path(), first->absence, remedy));
}

}  // namespace

void prune(Fabric& fabric, const Tree& tree) {
    drop_unused_reservations(fabric);
    trim_unfed(fabric);
    open_loops(fabric);
    trim_dead_ends(fabric);
    refuse_excess_outputs(fabric);
    drop_shared_reservations(fabric);
    trim_dead_ends(fabric);
    require_traced_cpu(fabric, tree);
    trim_unfed(fabric);
    renumber_stand_ins(fabric);
    drop_excess_inputs(fabric);
}

void warn_of_absences(Fabric& fabric) {
    std::map<std::string_view, std::vector<std::string_view>> by_reason;
    for (const Device& device : fabric.devices) {
        if (device.is_kept()) {
            fabric.warnings.insert(fabric.warnings.end(), device.warnings.begin(), device.warnings.end());
        } else if (device.absence != is_shared_out) {
            by_reason[device.absence].push_back(device.node->name);
        }
    }
    for (const auto& [reason, nodes] : by_reason) {
        fabric.warnings.push_back(fmt::format("left out, since {} {}: {}", nodes.size() == 1 ? "it" : "each", reason,
                                              fmt::join(nodes, ", ")));
    }
}

}  // namespace tracefab::dt
