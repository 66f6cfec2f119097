#include "tracefab/riscv/funnel.hpp"

#include <utility>

namespace tracefab {

ParameterTable<RvFunnelParams> RvFunnelParams::table() {
    using Params = RvFunnelParams;
    static constexpr std::array entries{
        parameter<Params, &Params::inputs>(
            {.name = "inputs", .min = 1, .max = riscv::most_funnel_inputs, .meaning = "Number of inputs"}),
        parameter<Params, &Params::width>(atb_width("width", "Width of the inputs and the output")),
        parameter<Params, &Params::timestamp_present>(switch_info(
            "timestamp_present", "Has a timestamp unit, which shows the platform's counter (riscv,timestamp-present)")),
    };
    return entries;
}

RvFunnel::RvFunnel(const sc_core::sc_module_name& name, const RvFunnelParams& params, ClockDomain& clock)
    : RvControlled(name, clock, riscv::funnel_control), enabled_(first_ports(checked(this->name(), params).inputs)) {
    for (unsigned number = 0; number < params.inputs; ++number) {
        inputs_.push_back(std::make_unique<Input>("in" + std::to_string(number), *this));
        input(number).flag_arrivals(holding_, port_bit(number));
    }
    file().add(riscv::funnel_impl);
    // The bits of inputs that do not exist read as zero.
    Register disabled_inputs = riscv::funnel_dis_input;
    disabled_inputs.writable = first_ports(params.inputs);
    add_setting(disabled_inputs, [this] { follow_disabled_inputs(); });
    if (params.timestamp_present) {
        add_timestamp_unit();
    }
}

void RvFunnel::follow_disabled_inputs() {
    const PortSet wanted = first_ports(static_cast<unsigned>(inputs_.size())) & ~file()[riscv::funnel_dis_input];
    // A source reports Empty once the slice has its last beat, so software cannot wait for the slice to drain.
    const PortSet closing = open_inputs() & holding_ & ~wanted;
    for_each_port(closing, [this](unsigned number) { inputs_[number]->admitted = input(number).held_beats(); });
    draining_ = (draining_ | closing) & ~wanted;
    enabled_ = wanted;
}

void RvFunnel::add_timestamp_unit() {
    add_setting(riscv::funnel_ts_control);
    file().add(riscv::tr_ts_counter_low).value([this] { return static_cast<std::uint32_t>(timestamp()); });
    file().add(riscv::tr_ts_counter_high).value([this] { return static_cast<std::uint32_t>(timestamp() >> 32U); });
}

std::uint64_t RvFunnel::timestamp() const {
    const bool counts = timestamp_source_ != nullptr && riscv::ts_active.is_set(file()[riscv::funnel_ts_control]);
    return counts ? timestamp_source_->timestamp() % (1ULL << riscv::ts_width.get(riscv::funnel_ts_control.reset)) : 0;
}

[[gnu::flatten]] Cycle RvFunnel::tick(Cycle cycle) {
    if (is_closing() || out.has_request()) [[unlikely]] {
        pass_requests();
    }
    const PortSet unwanted = holding_ & ~passing();
    bool moved = forward_one_beat();
    if (unwanted != 0) [[unlikely]] {
        moved = discard_at(unwanted) || moved;
    }
    if (flushing_ || is_closing()) [[unlikely]] {
        moved = finish_flush() || moved;
    }
    return moved && holding_ != 0 ? cycle + one_cycle : asleep;
}

void RvFunnel::pass_requests() {
    if (out.take_sync_request()) {
        for_each_port(open_inputs(), [this](unsigned number) { inputs_[number]->port.request_sync(); });
    }
    const bool flush_arrives = out.flush_requested() && !std::exchange(flushing_, true);
    if (take_flush_due() || flush_arrives) {
        unflushed_ = open_inputs();
        for_each_port(unflushed_, [this](unsigned number) { inputs_[number]->port.request_flush(); });
    }
}

bool RvFunnel::forward_one_beat() {
    PortSet valid = 0;
    for_each_port(holding_ & (sending_ != 0 ? sending_ : passing()),
                  [&](unsigned number) { valid |= inputs_[number]->port.front() != nullptr ? port_bit(number) : 0; });
    if (valid == 0 || !out.can_send()) {
        return false;
    }
    const unsigned number = lowest_port((valid & ~had_turn_) != 0 ? valid & ~had_turn_ : valid);
    Input& winner = *inputs_[number];
    const Beat& beat = *winner.port.front();
    had_turn_ = first_ports(number + 1);
    sending_ = beat.continues ? port_bit(number) : 0;
    winner.messages += beat.continues ? 0 : 1;
    out.send(beat);
    pop(number);
    return true;
}

bool RvFunnel::discard_at(PortSet ports) {
    bool discarded = false;
    for_each_port(ports, [&](unsigned number) {
        if (const Beat* beat = inputs_[number]->port.front()) {
            discarding_ = beat->continues ? discarding_ | port_bit(number) : discarding_ & ~port_bit(number);
            lose(beat->names, Loss::PortClosed);
            discarded_bytes_ += beat->size();
            pop(number);
            discarded = true;
        }
    });
    return discarded;
}

void RvFunnel::pop(unsigned number) {
    AtbInput& port = inputs_[number]->port;
    port.pop();
    holding_ &= port.empty() ? ~port_bit(number) : ~PortSet{0};
    if ((draining_ & port_bit(number)) != 0 && --inputs_[number]->admitted == 0) [[unlikely]] {
        draining_ &= ~port_bit(number);
    }
}

bool RvFunnel::finish_flush() {
    unflushed_ &= open_inputs();
    for_each_port(unflushed_, [this](unsigned number) {
        if (inputs_[number]->port.flushed()) {
            unflushed_ &= ~port_bit(number);
        }
    });
    // A sink may stop at the acknowledgement, so it comes between two messages.
    if ((unflushed_ | draining_ | sending_) != 0) {
        return false;
    }
    if (is_closing()) {
        close();
    }
    if (std::exchange(flushing_, false)) {
        out.acknowledge_flush();
    }
    return true;
}

void RvFunnel::list_counters(std::vector<Counter>& counters) const {
    for (const auto& input : inputs_) {
        counters.push_back({std::string(input->port.basename()) + "_messages", input->messages,
                            "Messages passed on, or transfers after an ATB bridge"});
    }
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that reached a disabled input"});
}

void RvFunnel::list_waits(std::vector<Wait>& waits) const {
    std::optional<Cause> blocked = holds_trace() ? out.back_pressure() : std::nullopt;
    if (!blocked && (sending_ & ~holding_) != 0) {
        const std::string port = inputs_[lowest_port(sending_)]->port.basename();
        blocked = Cause::because(Cause::Kind::Outside, port + " has not given the rest of a message", now());
    }
    add_wait(waits, {this, "send trace"}, blocked);
    for_each_port(holding_ & passing(),
                  [&](unsigned number) { add_wait(waits, inputs_[number]->port.taking(), blocked); });
    const auto add_flush_waits = [&](const Duty& duty) {
        for_each_port(unflushed_ & open_inputs(),
                      [&](unsigned number) { add_wait(waits, duty, inputs_[number]->port.open_flush()); });
        if (((unflushed_ & holding_) | draining_ | sending_) != 0) {
            add_wait(waits, duty, blocked);
        }
    };
    if (flushing_) {
        add_flush_waits(out.answering_flush());
    }
    if (is_closing()) {
        add_flush_waits(becoming_empty());
    }
}

}  // namespace tracefab
