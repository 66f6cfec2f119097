#include "platform/stopped_sinks.hpp"

#include <utility>

#include "tracefab/base/tracer.hpp"
#include "tracefab/tmc/tmc.hpp"

namespace tracefab {
namespace {

/// What lies downstream of a source.
struct Ends {
    const Component* stopped = nullptr;  ///< A TMC that is enabled, and takes nothing.
    bool any_captures = false;
    const Component* dead = nullptr;  ///< A part that is off, or has no clock.
};

void find_ends(const Platform& platform, const ComponentDescription& from, Ends& ends) {
    const Component& module = *platform.components()[platform.description().index_of(from)];
    if (module.is_off() || module.clock().is_stopped()) {
        ends.dead = &module;
        return;
    }
    if (const auto* tmc = dynamic_cast<const Tmc*>(&module)) {
        ends.any_captures |= tmc->is_storing();
        if (tmc->state() == Tmc::State::Stopping || tmc->state() == Tmc::State::Stopped) {
            ends.stopped = tmc;
            return;
        }
    } else if (from.type->role == Role::Sink) {
        ends.any_captures |= module.state_name() != "stopped";
    }
    for (const Connection& link : from.outputs) {
        find_ends(platform, platform.description().target(link), ends);
    }
}

}  // namespace

void watch_for_stopped_sinks(const Platform& platform) {
    for (const ComponentDescription* source : platform.description().with_role(Role::Source)) {
        RegisterFile* registers = platform.find(source->name)->registers();
        if (registers == nullptr) {
            continue;
        }
        registers->after_each_write([&platform, source, registers, tracer = platform.encoder(*source->cpu),
                                     was_enabled = false](std::uint32_t offset) mutable {
            if (std::exchange(was_enabled, tracer->is_enabled()) || !was_enabled) {
                return;
            }
            Ends ends;
            find_ends(platform, *source, ends);
            if (ends.stopped != nullptr && !ends.any_captures) {
                registers->report_misuse(MisuseKind::EnabledIntoStoppedSink, offset,
                                         std::string("trace was enabled while ") + ends.stopped->name() +
                                             " was stopped, which only a write of 0 and then 1 to its CTL ends");
            } else if (ends.dead != nullptr && !ends.any_captures) {
                registers->report_misuse(MisuseKind::EnabledIntoStoppedSink, offset,
                                         std::string("trace was enabled while ") + ends.dead->name() +
                                             (ends.dead->is_off() ? " was off" : " had no clock"));
            }
        });
    }
}

}  // namespace tracefab
