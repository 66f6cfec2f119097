#include "tracefab/riscv/funnel.hpp"

#include <algorithm>
#include <string>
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
    inputs_.add(params.inputs, *this);
    counts_.resize(params.inputs);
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
    const PortSet wanted = first_ports(inputs_.size()) & ~file()[riscv::funnel_dis_input];
    // A source reports Empty once the slice has its last beat, so software cannot wait for the slice to drain.
    const PortSet closing = open_inputs() & inputs_.holding() & ~wanted;
    for_each_port(closing, [this](unsigned number) { counts_[number].admitted = input(number).held_beats(); });
    draining_ = (draining_ | closing) & ~wanted;
    enabled_ = wanted;
}

void RvFunnel::on_reset(Loss cause) {
    RvControlled::on_reset(cause);
    draining_ = sending_ = discarding_ = had_turn_ = unflushed_ = 0;
    flushing_ = false;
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

Cycle RvFunnel::step(Cycle cycle) {
    if (is_closing() || out.has_request()) [[unlikely]] {
        pass_requests();
    }
    const PortSet unwanted = inputs_.holding() & ~passing();
    forward(cycle, cycle);
    if (unwanted != 0) [[unlikely]] {
        discard_at(unwanted);
    }
    if (flushing_ || is_closing()) [[unlikely]] {
        finish_flush();
    }
    return next_edge();
}

Cycle RvFunnel::advance(Cycle first, Cycle last) {
    // Otherwise an input is about to open or close.
    if ((draining_ | discarding_ | (sending_ & ~open_inputs())) == 0) {
        forward(first, last);
        out.rest_until(inputs_.next_due(passing()), last);
    }
    return next_edge();
}

Cycle RvFunnel::next_edge() const {
    return std::min(out.next_try(inputs_.due(sending_ != 0 ? sending_ : passing())), inputs_.due(~passing()));
}

[[gnu::flatten]] void RvFunnel::forward(Cycle first, Cycle last) {
    const PortSet open = passing() & inputs_.begin(is_ahead(first));
    do {
        const InputSet::Turn turn = sending_ != 0 && sending_ != open
                                        ? inputs_.next_turn(sending_ & open, out, first, last, first)
                                        : inputs_.next_turn(open, out, first, last);
        if (turn.valid == 0) {
            return;
        }
        const unsigned number = lowest_port((turn.valid & ~had_turn_) != 0 ? turn.valid & ~had_turn_ : turn.valid);
        Beats beats = inputs_[number].offer(turn.edge, turn.alone_until);
        out.keep_unstalled(beats);
        had_turn_ = first_ports(number + 1);
        sending_ = beats.stamps.back().continues != 0 ? port_bit(number) : 0;
        counts_[number].messages += std::ranges::count(beats.stamps, 0U, &BeatStamp::continues);
        out.pass(beats);
        inputs_[number].take(beats);
        count_admitted(number);
    } while (out.free_from() <= last && !out.has_spent_promise());
}

void RvFunnel::pass_requests() {
    if (out.take_sync_request()) {
        for_each_port(open_inputs(), [this](unsigned number) { inputs_[number].request_sync(); });
    }
    const bool flush_arrives = out.flush_requested() && !std::exchange(flushing_, true);
    if (take_flush_due() || flush_arrives) {
        unflushed_ = open_inputs();
        for_each_port(unflushed_, [this](unsigned number) { inputs_[number].request_flush(); });
    }
}

void RvFunnel::discard_at(PortSet ports) {
    for_each_port(ports, [this](unsigned number) {
        if (const Beat* beat = inputs_[number].front()) {
            discarding_ = beat->continues ? discarding_ | port_bit(number) : discarding_ & ~port_bit(number);
            lose(beat->names, Loss::PortClosed);
            discarded_bytes_ += beat->size();
            inputs_[number].pop();
            count_admitted(number);
        }
    });
}

void RvFunnel::count_admitted(unsigned number) {
    if ((draining_ & port_bit(number)) != 0 && --counts_[number].admitted == 0) [[unlikely]] {
        draining_ &= ~port_bit(number);
    }
}

void RvFunnel::finish_flush() {
    unflushed_ &= open_inputs();
    for_each_port(unflushed_, [this](unsigned number) {
        if (inputs_[number].flushed()) {
            unflushed_ &= ~port_bit(number);
        }
    });
    // A sink may stop at the acknowledgement, so it comes between two messages.
    if ((unflushed_ | draining_ | sending_) != 0) {
        return;
    }
    if (is_closing()) {
        close();
    }
    if (std::exchange(flushing_, false)) {
        out.acknowledge_flush();
    }
}

void RvFunnel::list_counters(std::vector<Counter>& counters) const {
    for (unsigned number = 0; number < inputs_.size(); ++number) {
        counters.push_back({std::string(inputs_[number].basename()) + "_messages", counts_[number].messages,
                            "Messages passed on, or transfers after an ATB bridge"});
    }
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that reached a disabled input"});
}

void RvFunnel::list_waits(std::vector<Wait>& waits) const {
    std::optional<Cause> blocked = holds_trace() ? out.back_pressure() : std::nullopt;
    if (!blocked && (sending_ & ~inputs_.holding()) != 0) {
        const std::string port = inputs_[lowest_port(sending_)].basename();
        blocked = Cause::because(Cause::Kind::Outside, port + " has not given the rest of a message", now());
    }
    add_wait(waits, {this, "send trace"}, blocked);
    for_each_port(inputs_.holding() & passing(),
                  [&](unsigned number) { add_wait(waits, inputs_[number].taking(), blocked); });
    const auto add_flush_waits = [&](const Duty& duty) {
        for_each_port(unflushed_ & open_inputs(),
                      [&](unsigned number) { add_wait(waits, duty, inputs_[number].open_flush()); });
        if (((unflushed_ & inputs_.holding()) | draining_ | sending_) != 0) {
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
