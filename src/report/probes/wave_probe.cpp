#include "report/probes/wave_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/lists.hpp"
#include "text/wording.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab {
namespace {

Time edge_after(const ClockDomain& clock, Time time) {
    return clock.time_of(clock.edge_at(time) + one_cycle);
}

/// The one in the list that has the same port, which is added if need be.
template <class Link>
const Link& listed(std::deque<Link>& links, const Link& link) {
    const auto known = std::ranges::find(links, link.port, &Link::port);
    return known != links.end() ? *known : links.emplace_back(link);
}

}  // namespace

WaveProbe::WaveProbe(const std::filesystem::path& file, const WavePlan& plan, const Platform& platform,
                     Scheduler& scheduler)
    : ClockWatcher(scheduler), platform_(platform), scheduler_(scheduler), vcd_(file), from_(plan.from), to_(plan.to) {
    for (const std::size_t component : plan.components) {
        add_component(component);
    }
    vcd_.end_declarations();
    scheduler.add_probe(*this, from_);
}

void WaveProbe::add_component(std::size_t index) {
    const Component& component = *platform_.components()[index];
    vcd_.open_scope(component.name());
    follow_clocks(index);
    if (const std::optional<CpuId> cpu = platform_.description().components[index].cpu) {
        traced_cpus_.push_back(&platform_.cpu(*cpu));
    }
    if (!component.state_name().empty()) {
        signals_.emplace_back(StateSignal{&component, vcd_.add_word("state")});
    }
    if (component.fill()) {
        signals_.emplace_back(FillSignal{&component, vcd_.add_wires("fill", 64)});
    }
    for (const WiredLink& link : platform_.links()) {
        const ComponentDescription& receiver = platform_.description().components[link.to];
        if (link.to == index) {
            const std::string sender = platform_.components()[link.from]->name();
            add_port(link, receiver.type->inputs.one_for_each_link ? "from_" + sender : link.input);
        } else if (link.from == index) {
            add_port(link, link.output);
        }
    }
    vcd_.close_scope();
}

void WaveProbe::add_port(const WiredLink& link, const std::string& name) {
    const ComponentDescription& sender = platform_.description().components[link.from];
    follow_clocks(link.from);
    follow_clocks(link.to);
    vcd_.open_scope(name);
    if (link.atb != nullptr) {
        add_atb(*link.atb, static_cast<unsigned>(sender.parameter(sender.type->outputs.width_parameter)));
    } else if (link.axi != nullptr) {
        add_axi(*link.axi, platform_.components()[link.to]->clock());
    }
    vcd_.close_scope();
}

void WaveProbe::add_atb(const AtbOutput& port, unsigned bits) {
    port.watch_wires();
    signals_.emplace_back(AtbSignals{&listed(atb_links_, {&port, follow(port.clock())}), vcd_.add_wires("atvalid", 1),
                                     vcd_.add_wires("atready", 1), vcd_.add_wires("atid", 7),
                                     vcd_.add_wires("atbytes", 4), vcd_.add_wires("atdata", bits),
                                     vcd_.add_wires("afvalid", 1)});
}

void WaveProbe::add_axi(const AxiInitiator& port, const ClockDomain& target_clock) {
    using enum AxiChannel;
    const AxiLink& link = listed(axi_links_, {&port, follow(port.clock()), follow(target_clock)});
    for (const auto& each : {std::pair<AxiChannel, std::string>{WriteAddress, "aw"},
                             {WriteData, "w"},
                             {WriteResponse, "b"},
                             {ReadAddress, "ar"},
                             {ReadData, "r"}}) {
        const AxiChannel channel = each.first;
        const VcdWriter::Signal valid = vcd_.add_wires(each.second + "valid", 1);
        const VcdWriter::Signal ready = vcd_.add_wires(each.second + "ready", 1);
        std::optional<VcdWriter::Signal> address;
        if (channel == WriteAddress || channel == ReadAddress) {
            address = vcd_.add_wires(each.second + "addr", 64);
        }
        signals_.emplace_back(AxiSignals{&link, channel, valid, ready, address});
    }
}

void WaveProbe::follow_clocks(std::size_t component) {
    const ComponentDescription& description = platform_.description().components[component];
    follow(platform_.clocks()[description.clock]);
    if (!description.type->second_clock.empty()) {
        follow(platform_.clocks()[description.second_clock]);
    }
}

const WaveProbe::FollowedClock* WaveProbe::follow(const ClockDomain& clock) {
    const FollowedClock* known = first_where(clocks_, [&clock](const auto& each) { return each.clock == &clock; });
    longest_period_ = std::max(longest_period_, clock.length_of(one_cycle));
    return known != nullptr ? known : &clocks_.emplace_back(FollowedClock{&clock});
}

void WaveProbe::after_clock_change() {
    const Time now = scheduler_.now();
    for (FollowedClock& each : clocks_) {
        each.next_edge = each.next_edge > now ? edge_after(*each.clock, now) : each.next_edge;
        longest_period_ = std::max(longest_period_, each.clock->length_of(one_cycle));
    }
    if (now >= from_ && now < to_) {
        quiet_until_ = now;
        scheduler_.recall_probe(*this, first_edge_from(now + Time{1}));
    }
}

Time WaveProbe::first_edge_from(Time time) const {
    Time first = Time::never();
    for (const FollowedClock& each : clocks_) {
        first = std::min(first, time <= each.next_edge ? each.next_edge : edge_after(*each.clock, time - Time{1}));
    }
    return first;
}

void WaveProbe::read_links() {
    for (AtbLink& link : atb_links_) {
        link.wires = link.clock->has_edge ? std::optional(link.port->wires()) : std::nullopt;
    }
    for (AxiLink& link : axi_links_) {
        link.wires.reset();
        if (link.clock->has_edge || link.target_clock->has_edge) {
            auto& wires = link.wires.emplace();
            for (std::size_t channel = 0; channel < wires.size(); ++channel) {
                wires[channel] = link.port->wires(static_cast<AxiChannel>(channel));
            }
        }
    }
}

void WaveProbe::sample(const StateSignal& signal) {
    vcd_.set_word(signal.state, signal.component->state_name());
}

void WaveProbe::sample(const FillSignal& signal) {
    vcd_.set(signal.level, signal.component->fill()->level);
}

void WaveProbe::sample(const AtbSignals& signals) {
    const std::optional<ChannelWires<Beat>>& wires = signals.link->wires;
    if (wires) {
        vcd_.set(signals.valid, wires->valid ? 1 : 0);
        vcd_.set(signals.ready, wires->ready ? 1 : 0);
    }
    // The receiver drives this one.
    vcd_.set(signals.flush, signals.link->port->is_asked_to_flush() ? 1 : 0);
    if (const Beat* beat = wires ? wires->transfer : nullptr) {
        vcd_.set(signals.id, raw(beat->id));
        vcd_.set(signals.bytes, beat->size() - 1);
        vcd_.set_bytes(signals.data, beat->bytes());
    }
}

void WaveProbe::sample(const AxiSignals& signals) {
    if (signals.link->wires) {
        const ChannelWires<AxiTransfer>& wires = (*signals.link->wires)[raw(signals.channel)];
        vcd_.set(signals.valid, wires.valid ? 1 : 0);
        vcd_.set(signals.ready, wires.ready ? 1 : 0);
        if (signals.address && wires.transfer != nullptr) {
            vcd_.set(*signals.address, raw(wires.transfer->address));
        }
    }
}

[[gnu::flatten]] Time WaveProbe::look(Time time, Time quiet_until) {
    if (time > to_) {
        return Time::never();
    }
    for (FollowedClock& each : clocks_) {
        each.has_edge = each.next_edge <= time;
        each.next_edge = each.has_edge ? edge_after(*each.clock, time) : each.next_edge;
    }
    read_links();
    try {
        vcd_.move_to(time);
        for (const auto& signals : signals_) {
            std::visit([this](const auto& known) { sample(known); }, signals);
        }
    } catch (const InputError&) {
        // SystemC would flatten the error into a report.
        failure_ = std::current_exception();
        return Time::never();
    }
    if (vcd_.size() >= largest_file) {
        is_cut_ = true;
        to_ = time;
    }
    // Wires are registered, so they change for a few edges after the last tick. A tracer's FIFO fills between ticks.
    constexpr std::uint64_t edges_to_settle = 3;
    if (time >= quiet_until_ || std::ranges::any_of(traced_cpus_, &Cpu::is_retiring)) {
        settled_at_ = time + longest_period_ * edges_to_settle;
    }
    quiet_until_ = quiet_until;
    return first_edge_from(std::max(time + Time{1}, time >= settled_at_ ? quiet_until : time));
}

std::optional<std::string> WaveProbe::finish(Time now) {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    vcd_.close(std::min(to_, now));
    to_ = std::min(to_, now);
    signals_.clear();
    atb_links_.clear();
    axi_links_.clear();
    if (is_cut_) {
        return fmt::format("waves.vcd ends at {}, where it reached {} GiB; choose a window", rounded_time(to_),
                           largest_file / gibibyte);
    }
    if (from_ >= now) {
        return "waves.vcd is empty, since the run ended at " + rounded_time(now) + ", before the window";
    }
    return std::nullopt;
}

}  // namespace tracefab
