#include "report/probes/activity_probe.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "host/lists.hpp"
#include "text/wording.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/axi.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab {
namespace {

constexpr Time shortest_interval = nanoseconds(50);
constexpr std::uint64_t changes_per_doubling = 1024;

LinkTraffic traffic_of(const WiredLink& link) {
    if (link.atb != nullptr) {
        return link.atb->traffic();
    }
    return link.axi != nullptr ? link.axi->traffic() : LinkTraffic{};
}

std::uint64_t width_of(const WiredLink& link, const PlatformDescription& platform) {
    const ComponentDescription& sender = platform.components[link.from];
    const PortGroup& ports = sender.type->outputs;
    return !ports.is_axi() && !ports.width_parameter.empty() ? sender.parameter(ports.width_parameter) / 8 : 0;
}

std::vector<CpuStall> stalls_of(const Platform& platform) {
    std::vector<CpuStall> stalls;
    for (CpuId id{}; raw(id) < platform.cpus().size(); id = CpuId{raw(id) + 1}) {
        const Cpu& cpu = platform.cpu(id);
        if (const Cycle stalled = cpu.stall_cycles(); stalled != Cycle{}) {
            stalls.push_back({id, cpu.clock().length_of(stalled), cpu.clock().length_of(stalled + cpu.busy_cycles())});
        }
    }
    std::ranges::stable_sort(stalls, std::greater{}, &CpuStall::stalled);
    return stalls;
}

}  // namespace

ActivityProbe::ActivityProbe(const Platform& platform, Scheduler& scheduler)
    : platform_(platform), scheduler_(scheduler) {
    for (const WiredLink& link : platform.links()) {
        links_.push_back({&link, {link.from, link.to, width_of(link, platform.description())}});
    }
    for (const ComponentDescription* sink : platform.description().with_role(Role::Sink)) {
        const std::size_t index = platform.description().index_of(*sink);
        if (Component* component = platform.components()[index].get(); component->fill()) {
            buffers_.push_back({component, {index}});
        }
    }
    scheduler.add_probe(*this, shortest_interval);
}

Time ActivityProbe::interval() const {
    return shortest_interval * (std::uint64_t{1} << (changes_ / changes_per_doubling));
}

bool ActivityProbe::look_at_buffers(Time time) {
    bool has_changed = false;
    for (WatchedBuffer& buffer : buffers_) {
        if (const BufferFill fill = *buffer.component->take_highest_fill(); fill.level != buffer.level) {
            buffer.history.samples.push_back({time, fill});
            buffer.level = fill.level;
            has_changed = true;
        }
    }
    return has_changed;
}

// A look that is skipped would have found nothing new, so every pace gives the same samples.
Time ActivityProbe::look(Time time, Time quiet_until) {
    const bool has_flowed = std::exchange(transfers_, scheduler_.transfers()) != scheduler_.transfers();
    if (has_flowed && time - window_start_ >= LinkLoad::window) {
        close_window(time);
    }
    changes_ += look_at_buffers(time) || has_flowed ? 1 : 0;
    const Time next{round_up(time.count() + 1, interval().count())};
    // The highest level falls to the present one at the next look, however quiet it is.
    const auto is_settled = [](const WatchedBuffer& buffer) { return buffer.component->fill()->level == buffer.level; };
    return quiet_until > next && std::ranges::all_of(buffers_, is_settled)
               ? Time{round_up(quiet_until.count(), interval().count())}
               : next;
}

void ActivityProbe::close_window(Time time) {
    const Time length = std::max(time - std::exchange(window_start_, time), LinkLoad::window);
    for (auto& [link, load] : links_) {
        const LinkTraffic before = std::exchange(load.traffic, traffic_of(*link));
        const std::uint64_t transfers = load.traffic.transfers;
        if (transfers != before.transfers || load.traffic.stalls != before.stalls) {
            const std::uint64_t cycles =
                (link->atb != nullptr ? link->atb->clock() : link->axi->clock()).cycles_in(length).count();
            load.busy_share = std::clamp(share_of(transfers - before.transfers, cycles), load.busy_share, 1.0);
            load.stalled_share =
                std::clamp(share_of((load.traffic.stalls - before.stalls).count(), cycles), load.stalled_share, 1.0);
        }
    }
}

Activity ActivityProbe::finish(Time now) {
    look(now, now);
    close_window(now);
    Activity activity{.links = list_of(links_, &WatchedLink::load), .stalls = stalls_of(platform_)};
    for (WatchedBuffer& buffer : buffers_) {
        if (!buffer.history.samples.empty()) {
            activity.fills.push_back(std::move(buffer.history));
        }
    }
    links_.clear();
    buffers_.clear();
    return activity;
}

}  // namespace tracefab
