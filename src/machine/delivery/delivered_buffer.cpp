#include "machine/delivery/delivered_buffer.hpp"

namespace tracefab {

void DeliveredBuffer::merge_settled() {
    std::vector<DeliveredPeriod> merged;
    for (std::size_t index = 0; index < periods.size(); ++index) {
        const DeliveredPeriod& next = periods[index];
        const bool leads_in = index + 1 < periods.size() && periods[index + 1].doubt != CodeDoubt::None;
        DeliveredPeriod* last = next.follows_on && !leads_in ? &merged.back() : nullptr;
        if (last != nullptr && last->needs_no_decoder() && next.needs_no_decoder() &&
            last->position + last->least == next.position && last->retired + last->least == next.retired) {
            last->least = last->most = last->least + next.least;
            last->end_offset = next.end_offset;
            last->end_place = next.end_place;
        } else {
            merged.push_back(next);
        }
    }
    merged.shrink_to_fit();
    periods = std::move(merged);
}

}  // namespace tracefab
