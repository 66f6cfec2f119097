#include "software/guest/cpu_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "platform/architecture.hpp"
#include "platform/description/core_units.hpp"
#include "qemu/capture/targets.hpp"
#include "tracefab/etm4/ete.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::guest {
namespace {

std::uint32_t main_id_of(const ComponentDescription& ete) {
    const auto params = ete.params<EteParams>();
    return armv9::main_id(params.core, params.revision);
}

}  // namespace

std::string cpu_model_for(const PlatformDescription& platform, bool shows_id, bool has_idle_state) {
    // An idle state needs EL3, to which QEMU 7.2 lets a secondary CPU's pointer authentication and SVE trap.
    const bool is_held_back = has_idle_state && has_ete(platform);
    std::string model(qemu::cpu_for(is_held_back ? aarch64::armv8_2 : level_of(platform)));
    if (!has_ete(platform)) {
        return model;
    }
    std::set<std::uint32_t> ids;
    for (const ComponentDescription* source : platform.with_role(Role::Source)) {
        ids.insert(main_id_of(*source));
    }
    // The TRBE does not know the tables for addresses of 52 bits.
    return model + (is_held_back ? "" : ",lpa2=off") +
           (shows_id && ids.size() == 1 ? fmt::format(",midr={:#x}", *ids.begin()) : "");
}

void check_cores_alike(const PlatformDescription& platform) {
    if (!has_ete(platform)) {
        return;
    }
    const std::vector<const ComponentDescription*> sources = platform.with_role(Role::Source);
    const auto is_ete = [](const ComponentDescription* each) { return each->type->has_system_registers; };
    const ComponentDescription& first = **std::ranges::find_if(sources, is_ete);
    if (std::ranges::count_if(sources, is_ete) != std::ssize(platform.with_role(Role::Cpu))) {
        throw first.place.error("a guest's CPUs are all alike, so if one has an ETE, each needs one");
    }
    if (!has_trbe(platform)) {
        return;
    }
    for (const ComponentDescription* each : sources) {
        if (core_sink_of(platform, *each) == nullptr) {
            throw each->place.error("a guest's CPUs are all alike, so if one has a TRBE, each needs one");
        }
        if (main_id_of(*each) != main_id_of(first)) {
            throw each->place.error(
                fmt::format("a guest's CPUs are all alike, but {} and {} differ in core or revision; set those for "
                            "every ete",
                            first.name, each->name));
        }
    }
}

}  // namespace tracefab::guest
