#include "tracefab/links/funnel.hpp"

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

// clang-format off
constexpr std::array<IntegrationRegister, 2> funnel_integration{{
    {.declaration = {.name = "ITATBCTR2", .offset = 0xEF0, .meaning = "Integration: drives the enabled inputs' ATREADY, and senses the output's"}, .senses_ready = {integration::handshake.mask()}, .drives_ready = integration::handshake.mask()},
    {.declaration = {.name = "ITATBCTR0", .offset = 0xEF8, .meaning = "Integration: drives the output's ATVALID, and senses the enabled inputs'"}, .drives_valid = {integration::handshake.mask()}, .senses_valid = integration::handshake.mask()},
}};
// clang-format on

}  // namespace

ParameterTable<FunnelParams> FunnelParams::table() {
    static constexpr std::array<std::string_view, 2> disabled_input_choices{"discard", "stall"};
    static constexpr std::array entries{
        parameter<FunnelParams, &FunnelParams::programmable>(documented(
            switch_info("programmable",
                        "Has registers. Without them, every input is enabled, at one priority and the reset hold"))),
        parameter<FunnelParams, &FunnelParams::inputs>({.name = "inputs",
                                                        .min = 1,
                                                        .max = funnel::most_inputs,
                                                        .basis = Basis::Documented,
                                                        .meaning = "Number of inputs"}),
        parameter<FunnelParams, &FunnelParams::width>(atb_width("width", "Width of the inputs and the output")),
        parameter<FunnelParams, &FunnelParams::disabled_input>(choice_info(
            "disabled_input", disabled_input_choices, "What a disabled input does with the trace that reaches it")),
        parameter<FunnelParams, &FunnelParams::unlinked_afready>(
            switch_info("unlinked_afready",
                        "The level that AFREADY is tied to at an input with no link. If low, such an input never "
                        "answers a flush")),
    };
    return entries;
}

Funnel::Funnel(const sc_core::sc_module_name& name, const FunnelParams& params, ClockDomain& clock)
    : Component(name, clock), params_(checked(this->name(), params)) {
    for (unsigned number = 0; number < params_.inputs; ++number) {
        inputs_.push_back(std::make_unique<Input>("in" + std::to_string(number), *this));
        input(number).flag_arrivals(holding_, port_bit(number));
    }
    if (params_.programmable) {
        add_registers();
    } else {
        enabled_ = first_ports(params_.inputs);
    }
}

void Funnel::add_registers() {
    RegisterFile& file = registers_.emplace(*this);
    const auto configure = [this, &file](std::uint32_t /*written*/) {
        enabled_ = funnel::input_enables.get(file[funnel::functl]);
        arbiter_.configure(file[funnel::functl], file[funnel::prictl]);
    };
    // The bits of inputs that do not exist read as zero.
    Register control = funnel::functl;
    control.writable = funnel::input_enables.replace(control.writable, first_ports(params_.inputs));
    Register priorities = funnel::prictl;
    priorities.writable = Field{0, funnel::input_priority.width * params_.inputs}.mask();
    file.add(control).on_write(configure);
    file.add(priorities).on_write(configure);
    integration_.emplace(*this, file, funnel_integration).selects = [this](unsigned number) {
        return (enabled_ & port_bit(number)) != 0;
    };
    const std::uint32_t devid = funnel::input_count.of(params_.inputs) | funnel::scheme.of(funnel::round_robin_scheme);
    management::add_all(file, {.part = funnel::part, .devtype = funnel::device_type, .devid = devid});
}

void Funnel::list_counters(std::vector<Counter>& counters) const {
    for (const auto& input : inputs_) {
        counters.push_back({std::string(input->port.basename()) + "_beats", input->beats, "Transfers passed on"});
    }
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that reached a disabled input"});
}

void Funnel::list_waits(std::vector<Wait>& waits) const {
    add_wait(waits, {this, "send trace"}, out.back_pressure());
    for_each_port(holding_, [&](unsigned number) {
        const AtbInput& port = inputs_[number]->port;
        if ((enabled_ & port_bit(number)) != 0) {
            add_wait(waits, port.taking(), out.back_pressure());
        } else if (params_.disabled_input == DisabledInput::Stall) {
            waits.push_back(
                {port.taking(),
                 Cause::because(Cause::Kind::Outside, "software has not enabled in" + std::to_string(number), now())});
        }
    });
    for_each_port(unflushed_ & enabled_, [&](unsigned number) {
        const std::string tied_off =
            "in" + std::to_string(number) + " is enabled, has no link, and has AFREADY tied low";
        add_wait(waits, out.answering_flush(),
                 never_answers(number) ? Cause::because(Cause::Kind::Nothing, tied_off, flushing_since_)
                                       : inputs_[number]->port.open_flush());
        add_wait(waits, out.answering_flush(), out.back_pressure());
    });
}

[[gnu::flatten]] Cycle Funnel::tick(Cycle cycle) {
    // Nearly always, one open input has trace and nothing else is going on.
    const bool one_has_trace = (holding_ & enabled_) != 0 && (holding_ & (holding_ - 1)) == 0;
    if (!one_has_trace || flushing_ || out.has_request()) [[unlikely]] {
        return tick_in_full(cycle);
    }
    const unsigned number = lowest_port(holding_);
    const Beat* beat = inputs_[number]->port.front();
    if (beat == nullptr || !out.can_send()) {
        return asleep;
    }
    arbiter_.grant_unopposed(number, beat->id);
    forward_from(number);
    return holding_ != 0 ? cycle + one_cycle : asleep;
}

Cycle Funnel::tick_in_full(Cycle cycle) {
    if (out.has_request()) [[unlikely]] {
        pass_requests();
    }
    const bool more_to_forward = forward_one_beat();
    const bool more_to_discard =
        (holding_ & ~enabled_) != 0 && params_.disabled_input == DisabledInput::Discard && discard_at_disabled_inputs();
    // Last, because wires have no order within an edge: a beat that goes with AFREADY is part of the flush.
    if (flushing_) {
        finish_flush();
    }
    return more_to_forward || more_to_discard ? cycle + one_cycle : asleep;
}

[[gnu::noinline]] void Funnel::pass_requests() {
    if (out.take_sync_request()) {
        for_each_port(enabled_, [this](unsigned number) { inputs_[number]->port.request_sync(); });
    }
    if (out.flush_requested() && !flushing_) {
        flushing_ = true;
        flushing_since_ = now();
        unflushed_ = enabled_;
        for_each_port(enabled_, [this](unsigned number) { inputs_[number]->port.request_flush(); });
    }
    note_flushed_inputs();
}

bool Funnel::forward_one_beat() {
    PortSet valid = 0;
    FunnelArbiter::Ids ids{};
    for_each_port(enabled_ & holding_, [&](unsigned number) {
        if (const Beat* beat = inputs_[number]->port.front()) {
            valid |= port_bit(number);
            ids[number] = beat->id;
        }
    });
    if (valid == 0 || !out.can_send()) {
        return false;
    }
    forward_from(arbiter_.grant(valid, ids, unflushed_));
    return (holding_ & enabled_) != 0;
}

void Funnel::forward_from(unsigned number) {
    Input& winner = *inputs_[number];
    out.send(*winner.port.front());
    pop(number);
    ++winner.beats;
}

void Funnel::pop(unsigned number) {
    AtbInput& port = inputs_[number]->port;
    port.pop();
    holding_ &= port.empty() ? ~port_bit(number) : ~PortSet{0};
}

bool Funnel::discard_at_disabled_inputs() {
    bool more = false;
    for_each_port(holding_ & ~enabled_, [&](unsigned number) {
        AtbInput& port = inputs_[number]->port;
        if (const Beat* beat = port.front()) {
            lose(beat->names, Loss::PortClosed);
            discarded_bytes_ += beat->size();
            pop(number);
            more = more || !port.empty();
        }
    });
    return more;
}

void Funnel::note_flushed_inputs() {
    unflushed_ &= enabled_;
    for_each_port(unflushed_, [this](unsigned number) {
        if (inputs_[number]->port.flushed() && !never_answers(number)) {
            unflushed_ &= ~port_bit(number);
        }
    });
}

void Funnel::finish_flush() {
    note_flushed_inputs();
    if (unflushed_ == 0) {
        flushing_ = false;
        out.acknowledge_flush();
    }
}

}  // namespace tracefab
