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
    };
    return entries;
}

Replicator::Replicator(const sc_core::sc_module_name& name, const ReplicatorParams& params, ClockDomain& clock)
    : Component(name, clock) {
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

[[gnu::flatten]] Cycle Replicator::tick(Cycle cycle) {
    const bool has_request = flushing_ != 0 || outputs_[0].has_request() || outputs_[1].has_request();
    if (has_request) [[unlikely]] {
        pass_sync_requests();
    }
    bool more = false;
    if (const Beat* beat = in.front(); beat != nullptr && distribute(*beat)) {
        in.pop();
        more = !in.empty();
    }
    return (has_request && serve_flushes()) || more ? cycle + one_cycle : asleep;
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

bool Replicator::distribute(const Beat& beat) {
    PortSet owed = takers_of(beat.id) & ~served_;
    if (owed == 0) {
        lose(beat.names, Loss::Filtered);
        filtered_bytes_ += served_ == 0 ? beat.size() : 0;
    }
    // Called for each output in turn, and not from a loop, so that each has its own code and its own branches.
    const auto offer = [&](unsigned number) {
        if ((owed & port_bit(number)) != 0 && outputs_[number].can_send()) {
            owed &= ~port_bit(number);
            served_ |= port_bit(number);
            if (owed != 0 && ledger() != nullptr) {
                ledger()->copy(beat.names);
            }
            outputs_[number].send(beat);
        }
    };
    offer(0);
    offer(1);
    if (owed == 0) {
        served_ = 0;
    }
    return owed == 0;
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
