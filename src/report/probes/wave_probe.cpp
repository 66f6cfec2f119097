#include "report/probes/wave_probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/wording.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/axi.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab {

WaveProbe::WaveProbe(const std::filesystem::path& file, const WavePlan& plan, const Platform& platform,
                     Scheduler& scheduler)
    : platform_(platform), vcd_(file), from_(plan.from), to_(plan.to) {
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
        samplers_.emplace_back([&, state = vcd_.add_word("state")] { vcd_.set_word(state, component.state_name()); });
    }
    if (component.fill()) {
        samplers_.emplace_back([&, fill = vcd_.add_wires("fill", 64)] { vcd_.set(fill, component.fill()->level); });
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
        add_axi(*link.axi);
    }
    vcd_.close_scope();
}

void WaveProbe::add_atb(const AtbOutput& port, unsigned bits) {
    const std::array signals{vcd_.add_wires("atvalid", 1),   vcd_.add_wires("atready", 1),
                             vcd_.add_wires("atid", 7),      vcd_.add_wires("atbytes", 4),
                             vcd_.add_wires("atdata", bits), vcd_.add_wires("afvalid", 1)};
    samplers_.emplace_back([this, &port, signals] {
        const auto [valid, ready, id, bytes, data, flush] = signals;
        const ChannelWires<Beat> wires = port.wires();
        vcd_.set(valid, wires.valid ? 1 : 0);
        vcd_.set(ready, wires.ready ? 1 : 0);
        vcd_.set(flush, port.is_asked_to_flush() ? 1 : 0);
        if (const Beat* beat = wires.transfer) {
            vcd_.set(id, raw(beat->id));
            vcd_.set(bytes, beat->size() - 1);
            vcd_.set_bytes(data, beat->bytes());
        }
    });
}

void WaveProbe::add_axi(const AxiInitiator& port) {
    using enum AxiChannel;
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
        samplers_.emplace_back([this, &port, channel, valid, ready, address] {
            const ChannelWires<AxiTransfer> wires = port.wires(channel);
            vcd_.set(valid, wires.valid ? 1 : 0);
            vcd_.set(ready, wires.ready ? 1 : 0);
            if (address && wires.transfer != nullptr) {
                vcd_.set(*address, raw(wires.transfer->address));
            }
        });
    }
}

void WaveProbe::follow_clocks(std::size_t component) {
    const ComponentDescription& description = platform_.description().components[component];
    const bool has_second = !description.type->second_clock.empty();
    for (const std::size_t index : {description.clock, has_second ? description.second_clock : description.clock}) {
        if (const ClockDomain& clock = platform_.clocks()[index]; std::ranges::count(clocks_, &clock) == 0) {
            clocks_.push_back(&clock);
            longest_period_ = std::max(longest_period_, clock.time_of(one_cycle) - clock.time_of(Cycle{}));
        }
    }
}

Time WaveProbe::first_edge_from(Time time) const {
    Time first = Time::never();
    for (const ClockDomain* clock : clocks_) {
        first = std::min(first, clock->time_of(clock->edge_at(time - Time{1}) + one_cycle));
    }
    return first;
}

Time WaveProbe::look(Time time, Time quiet_until) {
    if (time > to_) {
        return Time::never();
    }
    try {
        vcd_.move_to(time);
        for (const std::function<void()>& sample : samplers_) {
            sample();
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
    samplers_.clear();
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
