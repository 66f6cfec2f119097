#include "platform/device_tree/pruning.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "host/lists.hpp"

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

/// A real funnel stays, since a platform lets all its inputs be spare, and so do the sinks behind it.
bool needs_feed(const Device& device) {
    return !device.type().makes_trace() && !device.has_role(Role::Trigger) &&
           (!device.type().inputs.is_numbered() || device.stands_in);
}

void trim_unfed(Fabric& fabric) {
    auto feeds = feeds_of(fabric);
    std::vector<std::size_t> pending(fabric.devices.size());
    std::iota(pending.begin(), pending.end(), 0);
    while (!pending.empty()) {
        Device& device = fabric.devices[pending.back()];
        const bool is_fed = !feeds[pending.back()].empty();
        pending.pop_back();
        if (!device.is_kept() || is_fed || !needs_feed(device)) {
            continue;
        }
        device.absence = device.stands_in ? device.unmodelled() : "is fed by nothing that is modelled";
        for (Connection& link : device.outputs) {
            std::erase(feeds[link.target], &link);
            pending.push_back(link.target);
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
    return tree.error(
        fmt::format("has no ETMv4 (\"arm,coresight-etm4x\") and no ETE, so there is nothing to trace with; {}",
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
    const std::string_view remedy = has_disabled_sink ? ", and the TRBE is disabled; --include-disabled takes it anyway"
                                    : first->absence.ends_with(disabled) ? "; --include-disabled takes it anyway"
                                                                         : "";
    throw tree.error(fmt::format("no {} has a path to a sink: {} {}{}",
                                 first->type().has_system_registers ? "ETE" : "ETMv4", first->node->path(),
                                 first->absence, remedy));
}

}  // namespace

void prune(Fabric& fabric, const Tree& tree) {
    std::set<const Device*> trimmed;
    for (Device& device : fabric.devices) {
        trim_dead_ends(device, fabric, trimmed);
    }
    require_traced_cpu(fabric, tree);
    trim_unfed(fabric);
    renumber_stand_ins(fabric);
}

void warn_of_absences(Fabric& fabric) {
    std::map<std::string_view, std::vector<std::string_view>> by_reason;
    for (const Device& device : fabric.devices) {
        if (!device.is_kept() && device.absence != is_shared_out) {
            by_reason[device.absence].push_back(device.node->name);
        }
    }
    for (const auto& [reason, nodes] : by_reason) {
        fabric.warnings.push_back(fmt::format("left out, since {} {}: {}", nodes.size() == 1 ? "it" : "each", reason,
                                              fmt::join(nodes, ", ")));
    }
}

}  // namespace tracefab::dt
