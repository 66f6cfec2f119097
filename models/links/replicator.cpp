#include "tracefab/links/replicator.hpp"

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

constexpr Field sensed_ready_0{0};
constexpr Field sensed_ready_1{1};
constexpr Field sensed_valid{3};
constexpr Field driven_valid_0{0};
constexpr Field driven_valid_1{2};
constexpr Field driven_ready{4};

// clang-format off
constexpr std::array<IntegrationRegister, 2> replicator_integration{{
    {.declaration = {.name = "ITATBCTR1", .offset = 0xEF8, .access = Access::ReadOnly, .meaning = "Integration: senses the outputs' ATREADY in bits 0 and 1, and the input's ATVALID in bit 3"}, .senses_ready = {sensed_ready_0.mask(), sensed_ready_1.mask()}, .senses_valid = sensed_valid.mask()},
    {.declaration = {.name = "ITATBCTR0", .offset = 0xEFC, .access = Access::WriteOnly, .meaning = "Integration: drives the outputs' ATVALID from bits 0 and 2, and the input's ATREADY from bit 4"}, .drives_valid = {driven_valid_0.mask(), driven_valid_1.mask()}, .drives_ready = driven_ready.mask()},
}};
// clang-format on

}  // namespace

ParameterTable<ReplicatorParams> ReplicatorParams::table() {
    static constexpr std::array entries{
        parameter<ReplicatorParams, &ReplicatorParams::programmable>(
            documented(switch_info("programmable", "Has registers. Without them, both outputs take every ID"))),
        parameter<ReplicatorParams, &ReplicatorParams::width>(atb_width("width", "Width of the input and the outputs")),
        parameter<ReplicatorParams, &ReplicatorParams::resets_without_clock>(
            switch_info("resets_without_clock", "It is reset when its clock stops, which opens both outputs")),
        parameter<ReplicatorParams, &ReplicatorParams::loses_context>(documented(
            switch_info("loses_context",
                        "Firmware tells the driver that it may forget its filters (qcom,replicator-loses-context)"))),
    };
    return entries;
}

Replicator::Replicator(const sc_core::sc_module_name& name, const ReplicatorParams& params, ClockDomain& clock)
    : Batched(name, clock), ClockWatcher(clock.scheduler()), resets_without_clock_(params.resets_without_clock) {
    if (checked(this->name(), params).programmable) {
        RegisterFile& file = registers_.emplace(*this);
        file.add(replicator::idfilter);
        integration_.emplace(*this, file, replicator_integration);
        management::add_all(
            file, {.part = replicator::part, .devtype = replicator::device_type, .devid = replicator::outputs});
    }
}

void Replicator::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"filtered_bytes", filtered_bytes_, "Bytes that neither output took"});
}

void Replicator::end_of_elaboration() {
    for (unsigned number = 0; number < replicator::outputs; ++number) {
        connected_ |= outputs_[number].connected() ? port_bit(number) : 0;
    }
}

void Replicator::on_reset(Loss /*cause*/) {
    served_ = flushing_ = 0;
}

void Replicator::after_clock_change() {
    if (std::exchange(had_clock_, !clock().is_stopped()) && !had_clock_ && resets_without_clock_) {
        reset();
    }
}

Cycle Replicator::step(Cycle cycle) {
    const bool has_request = flushing_ != 0 || outputs_[0].has_request() || outputs_[1].has_request();
    if (has_request) [[unlikely]] {
        pass_sync_requests();
    }
    forward(cycle, cycle);
    return has_request && serve_flushes() ? cycle + one_cycle : next_edge();
}

Cycle Replicator::advance(Cycle first, Cycle last) {
    if (const PortSet open = open_outputs(); !std::has_single_bit(open)) {
        for_each_port(open, [this](unsigned number) { outputs_[number].ask_for_promise(); });
    }
    forward(first, last);
    for (AtbOutput& output : outputs_) {
        output.rest_until(in.next_due(), last);
    }
    return next_edge();
}

Cycle Replicator::next_edge() const {
    const PortSet owed = in.empty() ? 0 : takers_of(in.next_id()) & ~served_;
    Cycle next = owed == 0 ? in.due() : asleep;
    for_each_port(owed, [&](unsigned number) { next = std::min(next, outputs_[number].next_try(in.due())); });
    return next;
}

[[gnu::flatten]] void Replicator::forward(Cycle first, Cycle last) {
    while (true) {
        if (in.awaits(last)) {
            in.pull(promise(last));
        }
        if (Beats beats = in.offer(first, last); beats.empty() || !distribute(beats, last)) {
            return;
        }
    }
}

PortSet Replicator::open_outputs() const {
    PortSet open = connected_;
    for (unsigned number = 0; registers_ && number < replicator::outputs; ++number) {
        open &=
            (*registers_)[replicator::idfilter[number]] == replicator::drop_all_ids.mask() ? ~port_bit(number) : open;
    }
    return open;
}

const AtbOutput* Replicator::main_output() const {
    const PortSet open = open_outputs();
    return open != 0 ? &outputs_[lowest_port(open)] : nullptr;
}

Promise Replicator::promise(Cycle last) const {
    Promise common = Promise::of(Promise::most_credit, last);
    for_each_port(open_outputs(),
                  [&](unsigned number) { common = outputs_[number].promise_from(in.next_due()).shared_with(common); });
    return common;
}

[[gnu::noinline]] void Replicator::pass_sync_requests() {
    const bool sync_for_first = outputs_[0].take_sync_request();
    if (outputs_[1].take_sync_request() || sync_for_first) {
        in.request_sync();
    }
}

PortSet Replicator::takers_of(TraceId id) const {
    PortSet takers = connected_;
    if (registers_) {
        const Field group = replicator::drop_id_group[raw(id) / replicator::ids_per_group];
        for (unsigned number = 0; number < replicator::outputs; ++number) {
            takers &= group.is_set((*registers_)[replicator::idfilter[number]]) ? ~port_bit(number) : takers;
        }
    }
    return takers;
}

bool Replicator::distribute(Beats& beats, Cycle last) {
    PortSet owed = takers_of(beats.id) & ~served_;
    if (owed == 0) [[unlikely]] {
        return discard(beats);
    }
    const Cycle due = beats.first_edge();
    std::array<Cycle, replicator::outputs> edges{};
    for_each_port(owed, [&](unsigned number) {
        edges[number] = outputs_[number].begin(last).chance(due);
        beats.keep(served_ == 0 && edges[number] == due ? beats.count() : 1);
        outputs_[number].keep_unstalled(beats);
    });
    bool may_go_on = true;
    for_each_port(owed, [&](unsigned number) {
        if (edges[number] == Cycle::never()) {
            return;
        }
        owed &= ~port_bit(number);
        served_ |= port_bit(number);
        served_at_ = std::max(served_at_, edges[number]);
        if (owed != 0 && ledger() != nullptr) {
            ledger()->copy(beats.names());
        }
        beats.stamps.front().edge = edges[number];
        outputs_[number].pass(beats);
        may_go_on = may_go_on && !outputs_[number].has_spent_promise();
    });
    beats.stamps.front().edge = owed == 0 ? served_at_ : due;
    if (owed == 0) {
        served_ = 0;
        in.take(beats);
    }
    return owed == 0 && may_go_on;
}

bool Replicator::discard(Beats& beats) {
    if (!may_lose_on(beats.first_edge(), Loss::Filtered)) {
        return false;
    }
    if (std::exchange(served_, 0) != 0) {
        beats.keep(1);
    } else {
        filtered_bytes_ += beats.size();
    }
    lose(beats.names(), Loss::Filtered);
    in.take(beats);
    return true;
}

[[gnu::noinline]] bool Replicator::serve_flushes() {
    if (flushing_ != 0) {
        if (!in.flushed()) {
            return false;
        }
        for_each_port(std::exchange(flushing_, 0), [this](unsigned number) { outputs_[number].acknowledge_flush(); });
    }
    // A request that came during a flush needs one of its own, to cover what the sources have made since.
    for (unsigned number = 0; number < replicator::outputs; ++number) {
        flushing_ |= outputs_[number].flush_requested() ? port_bit(number) : 0;
    }
    if (flushing_ == 0) {
        return false;
    }
    in.request_flush();
    return in.flushed();
}

}  // namespace tracefab
