#include "software/linux/sink_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/names.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::os {
namespace {

void check_riscv_sinks(std::span<const Path> paths, const Place& place) {
    for (const Path& path : paths) {
        const bool is_bare = path.sink->type->takes_messages();
        if (is_bare != paths.front().sink->type->takes_messages()) {
            throw place.error(
                fmt::format("one file cannot hold trace from both {} and {}, since only one of them "
                            "writes frames; name a sink",
                            paths.front().sink->name, path.sink->name));
        }
        if (!is_bare && path.trace_id == padding_id) {
            throw place.error(
                fmt::format("the ATB bridge of CPU {} has no trace ID, as there are 111 in all; let "
                            "encoders share a bridge through an rv_funnel",
                            raw(path.cpu())));
        }
    }
}

}  // namespace

const ComponentDescription& device_named(const PlatformDescription& firmware, Role role, std::string_view name,
                                         const Place& place) {
    const ComponentDescription* device = firmware.find(name);
    if (device != nullptr && device->type->role == role) {
        return *device;
    }
    Names known;
    for (const ComponentDescription& component : firmware.components) {
        if (component.type->role == role) {
            known.push_back(component.name);
        }
    }
    throw place.error(unknown_name(role == Role::Sink ? "sink" : "source", name, known));
}

std::vector<Path> paths_to(const PlatformDescription& firmware, const ComponentDescription* sink, const Place& place) {
    std::vector<Path> paths;
    for (const ComponentDescription* source : firmware.with_role(Role::Source)) {
        const ComponentDescription* end = sink != nullptr ? sink : default_sink(firmware, *source);
        if (auto path = end != nullptr ? find_path(firmware, *source, *end) : std::nullopt) {
            paths.push_back(std::move(*path));
        }
    }
    if (paths.empty()) {
        throw place.error("no tracer of platform " + in_quotes(firmware.name) + " has a path to " +
                          (sink != nullptr ? sink->name : "a sink with a buffer") + "; check its links");
    }
    return paths;
}

void check_src_bits(std::span<const Path> paths, const RvtraceParams& asked, const Place& place) {
    for (const Path& path : paths.size() > 1 && paths.front().is_riscv() ? paths : std::span<const Path>{}) {
        const std::uint64_t bits = std::min<std::uint64_t>(asked.src_bits, path.source->parameter("src_bits"));
        if (raw(path.cpu()) >> bits != 0) {
            throw place.error(fmt::format(
                "a decoder tells harts apart by SRC, and {} bits of it cannot hold the number of CPU {}; raise "
                "{}.src_bits, or trace only one CPU",
                bits, raw(path.cpu()), bits == asked.src_bits ? "rvtrace" : path.source->name));
        }
    }
}

std::optional<std::string> give_trace_ids(std::vector<Path>& paths, const DriverParams& driver, const Place& place) {
    if (paths.front().is_riscv()) {
        check_riscv_sinks(paths, place);
        return std::nullopt;
    }
    // In the order of DriverParams::TraceIds.
    static constexpr std::array reasons{"", "legacy IDs end at CPU 47; set driver.trace_ids=dynamic or per_sink",
                                        "there are 111 in all; set driver.trace_ids=per_sink, or trace fewer CPUs",
                                        "there are 111 for each sink; trace fewer CPUs"};
    const std::vector<CpuId> without = assign_trace_ids(paths, driver);
    if (without.empty()) {
        return std::nullopt;
    }
    const std::string who = without.size() == 1 ? fmt::format("CPU {} has", raw(without.front()))
                                                : fmt::format("{} CPUs, from {} to {}, have", without.size(),
                                                              raw(without.front()), raw(without.back()));
    const std::string text = who + " no trace ID and cannot be traced: " + reasons.at(raw(driver.id_scheme()));
    if (paths.empty()) {
        throw place.error(text);
    }
    return text;
}

}  // namespace tracefab::os
