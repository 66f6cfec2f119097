#include "verify/next_syncs.hpp"

#include <iterator>
#include <vector>

namespace tracefab::verify {

void NextSyncs::search(const SessionFiles& files, const std::map<EncoderId, CpuId>& cpus) {
    if (found_.empty()) {
        return;
    }
    const std::vector<std::size_t> order = files.deliveries.order();
    for (std::size_t buffer = 0; buffer < order.size(); ++buffer) {
        const Delivery delivery = files.deliveries[order[buffer]];
        for (const DeliveredPeriod& period : delivery.buffer.periods) {
            if (period.most != 0) {
                const std::uint64_t byte = files.shifts.place_after(period.lane.value_or(padding_id), period.place);
                offer(cpus.at(period.encoder), {period.position, {buffer, byte}});
            }
        }
    }
}

void NextSyncs::offer(CpuId cpu, const Sync& sync) {
    const auto later = found_.upper_bound({cpu, sync.position});
    if (later == found_.begin()) {
        return;
    }
    auto& [wanted, earliest] = *std::prev(later);
    if (wanted.first == cpu && (!earliest || sync.position < earliest->position)) {
        earliest = sync;
    }
}

std::optional<TracePlace> NextSyncs::from(CpuId cpu, std::uint64_t position) const {
    for (auto each = found_.find({cpu, position}); each != found_.end() && each->first.first == cpu; ++each) {
        if (const std::optional<Sync>& sync = each->second) {
            return sync->place;
        }
    }
    return std::nullopt;
}

}  // namespace tracefab::verify
