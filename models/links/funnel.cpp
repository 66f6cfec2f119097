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
    : Batched(name, clock), params_(checked(this->name(), params)) {
    inputs_.add(params_.inputs, *this);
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

void Funnel::on_reset(Loss /*cause*/) {
    arbiter_ = {};
    enabled_ = params_.programmable ? 0 : enabled_;
    flushing_ = false;
    unflushed_ = 0;
}

void Funnel::list_counters(std::vector<Counter>& counters) const {
    for (unsigned number = 0; number < inputs_.size(); ++number) {
        counters.push_back({std::string(inputs_[number].basename()) + "_beats", beats_[number], "Transfers passed on"});
    }
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that reached a disabled input"});
}

void Funnel::list_waits(std::vector<Wait>& waits) const {
    add_wait(waits, {this, "send trace"}, out.back_pressure());
    for_each_port(inputs_.holding(), [&](unsigned number) {
        const AtbInput& port = inputs_[number];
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
                                       : inputs_[number].open_flush());
        add_wait(waits, out.answering_flush(), out.back_pressure());
    });
}

Cycle Funnel::step(Cycle cycle) {
    if (out.has_request()) [[unlikely]] {
        pass_requests();
    }
    forward(cycle, cycle);
    if ((inputs_.holding() & discarding()) != 0) [[unlikely]] {
        discard_at_disabled_inputs();
    }
    // Last, because wires have no order within an edge: a beat that goes with AFREADY is part of the flush.
    if (flushing_) {
        finish_flush();
    }
    return next_edge();
}

Cycle Funnel::advance(Cycle first, Cycle last) {
    forward(first, last);
    out.rest_until(out.waiting() ? out.free_from() : inputs_.next_due(enabled_), last);
    return next_edge();
}

Cycle Funnel::next_edge() const {
    return std::min(out.waiting() ? asleep : out.next_try(inputs_.due(enabled_)), inputs_.due(discarding()));
}

[[gnu::flatten]] void Funnel::forward(Cycle first, Cycle last) {
    const PortSet open = enabled_ & inputs_.begin(is_ahead(first));
    do {
        // Under load, this saves asking the others on every edge.
        const PortSet holder = (inputs_.holding() & open & ~arbiter_.holder()) != 0 ? arbiter_.holder() & open : 0;
        InputSet::Turn turn =
            holder != 0 ? inputs_.turn_of(holder, arbiter_.held_id(), out, first, last) : InputSet::Turn{};
        if (turn.valid == 0) {
            turn = inputs_.next_turn(open, out, first, last);
        }
        if (turn.edge == Cycle::never()) {
            return;
        }
        const unsigned number =
            arbiter_.grant(turn.valid, unflushed_, [this](unsigned input) { return inputs_[input].next_id(); });
        Beats beats = inputs_[number].offer(turn.edge, turn.alone_until);
        out.keep_unstalled(beats);
        arbiter_.grant_unopposed(beats.count() - 1);
        beats_[number] += beats.count();
        out.pass(beats);
        inputs_[number].take(beats);
    } while (out.free_from() <= last && !out.has_spent_promise());
}

[[gnu::noinline]] void Funnel::pass_requests() {
    if (out.take_sync_request()) {
        for_each_port(enabled_, [this](unsigned number) { inputs_[number].request_sync(); });
    }
    if (out.flush_requested() && !flushing_) {
        flushing_ = true;
        flushing_since_ = now();
        unflushed_ = enabled_;
        for_each_port(enabled_, [this](unsigned number) { inputs_[number].request_flush(); });
    }
    note_flushed_inputs();
}

void Funnel::discard_at_disabled_inputs() {
    for_each_port(inputs_.holding() & discarding(), [this](unsigned number) {
        if (const Beat* beat = inputs_[number].front()) {
            lose(beat->names, Loss::PortClosed);
            discarded_bytes_ += beat->size();
            inputs_[number].pop();
        }
    });
}

void Funnel::note_flushed_inputs() {
    unflushed_ &= enabled_;
    for_each_port(unflushed_, [this](unsigned number) {
        if (inputs_[number].flushed() && !never_answers(number)) {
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
