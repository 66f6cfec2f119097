#include "platform/description/core_units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tracefab {

void check_core_sinks(const PlatformDescription& platform) {
    for (const ComponentDescription& sink : platform.components) {
        if (!sink.type->is_core_sink()) {
            continue;
        }
        const ComponentDescription* source = platform.source_of(*sink.cpu);
        if (source == nullptr || !source->type->has_system_registers || core_sink_of(platform, *source) != &sink) {
            throw sink.place.error(
                fmt::format("{} lies inside CPU {}, and takes only the trace of that CPU's own ete; link the two, with "
                            "nothing between",
                            sink.name, raw(*sink.cpu)));
        }
    }
}

const ComponentDescription* core_sink_of(const PlatformDescription& platform, const ComponentDescription& source) {
    const ComponentDescription& next = platform.target(source.outputs.front());
    return next.type->is_core_sink() ? &next : nullptr;
}

bool has_ete(const PlatformDescription& platform) {
    return std::ranges::any_of(platform.components, [](const auto& each) { return each.type->has_system_registers; });
}

bool has_trbe(const PlatformDescription& platform) {
    return std::ranges::any_of(platform.components, [](const auto& each) { return each.type->is_core_sink(); });
}

}  // namespace tracefab
