#include "tracefab/system/smmu.hpp"

#include <algorithm>
#include <array>

namespace tracefab {

ParameterTable<SmmuParams> SmmuParams::table() {
    static constexpr std::array entries{
        parameter<SmmuParams, &SmmuParams::entries>(
            {.name = "entries", .min = 1, .max = 4096, .meaning = "Translations that its cache holds"}),
        parameter<SmmuParams, &SmmuParams::page_size>({.name = "page_size",
                                                       .unit = Unit::Size,
                                                       .min = AxiTransfer::burst_boundary,
                                                       .max = gibibyte,
                                                       .power_of_two = true,
                                                       .meaning = "What one translation covers"}),
        parameter<SmmuParams, &SmmuParams::miss_time>(
            duration_info("miss_time", seconds(1), "How long a burst waits for a translation that is not cached")),
    };
    return entries;
}

Smmu::Smmu(const sc_core::sc_module_name& name, const SmmuParams& params, ClockDomain& clock)
    : Component(name, clock, Sway::Fabric), params_(checked(this->name(), params)) {
    in.assurance = this;
}

void Smmu::on_reset(Loss /*cause*/) {
    cache_.clear();
    walk_.reset();
    writes_.is_translated = reads_.is_translated = false;
}

Cycle Smmu::tick(Cycle cycle) {
    end_walk_by(cycle);
    const std::array progress{pass_reply(writes_), pass_reply(reads_), pass_address(writes_, cycle), pass_write_data(),
                              pass_address(reads_, cycle)};
    if (std::ranges::count(progress, true) != 0) {
        return cycle + one_cycle;
    }
    return walk_ ? walk_->ends : asleep;
}

bool Smmu::pass_address(Lane& lane, Cycle cycle) {
    const AxiTransfer* request = in.front(lane.address);
    if (request != nullptr && !lane.is_translated) {
        look_up(lane, Page{raw(request->address) / params_.page_size}, cycle);
    }
    if (request == nullptr || !lane.is_translated || !out.can_send(lane.address)) {
        return false;
    }
    beats_owed_ += &lane == &writes_ ? request->beats : 0;
    lane.is_translated = false;
    out.send(lane.address, *request);
    in.pop(lane.address);
    return true;
}

bool Smmu::pass_write_data() {
    const AxiTransfer* beat = in.front(AxiChannel::WriteData);
    if (beats_owed_ == 0 || beat == nullptr || !out.can_send(AxiChannel::WriteData)) {
        return false;
    }
    --beats_owed_;
    out.send(AxiChannel::WriteData, *beat);
    in.pop(AxiChannel::WriteData);
    return true;
}

bool Smmu::pass_reply(const Lane& lane) {
    const AxiTransfer* reply = out.front(lane.reply);
    if (reply == nullptr || !in.can_send(lane.reply)) {
        return false;
    }
    in.send(lane.reply, *reply);
    out.pop(lane.reply);
    return true;
}

void Smmu::look_up(Lane& lane, Page page, Cycle cycle) {
    if (const auto entry = std::find(cache_.rbegin(), cache_.rend(), page); entry != cache_.rend()) {
        std::rotate(cache_.rbegin(), entry, entry + 1);
        lane.is_translated = true;
        ++hits_;
    } else if (!walk_) {
        const Cycle length = clock().cycles_in(params_.miss_time);
        walk_ = {&lane, page, cycle + length, now()};
        ++misses_;
        walk_cycles_ += length;
        end_walk_by(cycle);
    }
}

void Smmu::end_walk_by(Cycle cycle) {
    if (!walk_ || walk_->ends > cycle) {
        return;
    }
    if (cache_.size() == params_.entries) {
        cache_.erase(cache_.begin());
    }
    cache_.push_back(walk_->page);
    walk_->lane->is_translated = true;
    walk_.reset();
}

void Smmu::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"hits", hits_, "Bursts whose page was in the cache"});
    counters.push_back({"misses", misses_, "Bursts that began a walk"});
    counters.push_back({"walk_cycles", walk_cycles_.count(), "Cycles that those walks take"});
}

std::optional<Cause> Smmu::address_cause(const Lane& lane) const {
    if (walk_ && !lane.is_translated && in.front(lane.address) != nullptr) {
        return Cause::because(Cause::Kind::Delay, "its walk has not ended", walk_->began);
    }
    return out.back_pressure(lane.address);
}

std::optional<Cause> Smmu::reply_cause(const Lane& lane) const {
    if (out.front(lane.reply) != nullptr) {
        return in.back_pressure(lane.reply);
    }
    if (!out.empty(lane.reply)) {
        return std::nullopt;
    }
    const std::optional<Cause> open = out.open_request(lane.reply);
    return open ? open : address_cause(lane);
}

void Smmu::list_waits(std::vector<Wait>& waits) const {
    for (const Lane& lane : {writes_, reads_}) {
        add_wait(waits, in.taking(lane.address), address_cause(lane));
        add_wait(waits, in.sending(lane.reply), reply_cause(lane));
        add_wait(waits, out.taking(lane.reply), in.back_pressure(lane.reply));
    }
    add_wait(waits, in.taking(AxiChannel::WriteData),
             beats_owed_ != 0 ? out.back_pressure(AxiChannel::WriteData) : address_cause(writes_));
}

}  // namespace tracefab
