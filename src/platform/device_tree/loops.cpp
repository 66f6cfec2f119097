#include "platform/device_tree/loops.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/lists.hpp"

namespace tracefab::dt {
namespace {

/// Indices of devices, each linked to the next.
using Route = std::vector<std::size_t>;

class LoopFinder {
public:
    explicit LoopFinder(const Fabric& fabric) : devices_(fabric.devices), visits_(devices_.size()) {}

    /// It ends with the device that it begins with. Empty if there is none.
    Route find() && {
        // From the ETMs first, so that a loop is listed in the order in which their trace goes round it.
        for (const bool from_etms : {true, false}) {
            for (std::size_t index = 0; index < devices_.size(); ++index) {
                if (devices_[index].is_source() == from_etms && leads_to_loop(index)) {
                    return {std::ranges::find(route_, route_.back()), route_.end()};
                }
            }
        }
        return {};
    }

private:
    enum class Visit : std::uint8_t { None, Begun, Done };

    bool leads_to_loop(std::size_t index) {
        if (!devices_[index].is_kept() || visits_[index] == Visit::Done) {
            return false;
        }
        route_.push_back(index);
        if (std::exchange(visits_[index], Visit::Begun) == Visit::Begun) {
            return true;
        }
        for (const Connection& link : devices_[index].outputs) {
            if (leads_to_loop(link.target)) {
                return true;
            }
        }
        visits_[index] = Visit::Done;
        route_.pop_back();
        return false;
    }

    const std::vector<Device>& devices_;
    std::vector<Visit> visits_;
    Route route_;
};

/// At the last replicator, so that every sink on the way round can still be reached.
void cut_loop(const Route& loop, Fabric& fabric) {
    const auto names = list_of(loop, [&fabric](std::size_t index) { return fabric.devices[index].name; });
    const std::string text = fmt::format("the links form a loop, {}", fmt::join(names, " -> "));
    for (std::size_t step = loop.size() - 1; step > 0; --step) {
        if (Device& from = fabric.devices[loop[step - 1]]; from.type().outputs.is_numbered() && from.base) {
            std::erase_if(from.outputs, [&](const Connection& link) { return link.target == loop[step]; });
            fabric.warnings.push_back(
                fmt::format("{}; the link from {} to {} is left out", text, from.name, names[step]));
            return;
        }
    }
    throw fabric.devices[loop.front()].node->error(text + ", that no replicator can open; remove one of its links");
}

}  // namespace

void open_loops(Fabric& fabric) {
    constexpr unsigned most_loops = 64;
    unsigned count = 0;
    for (Route loop = LoopFinder(fabric).find(); !loop.empty(); loop = LoopFinder(fabric).find()) {
        if (++count > most_loops) {
            throw fabric.devices[loop.front()].node->error(fmt::format("too many loops; the limit is {}", most_loops));
        }
        cut_loop(loop, fabric);
    }
}

}  // namespace tracefab::dt
