#include "machine/delivery/delivered_buffer.hpp"

namespace tracefab {

void DeliveredBuffer::merge_settled() {
    std::vector<DeliveredPeriod> merged;
    for (const DeliveredPeriod& next : periods) {
        DeliveredPeriod* last = next.follows_on ? &merged.back() : nullptr;
        if (last != nullptr && last->is_settled && next.is_settled && last->position + last->least == next.position &&
            last->retired + last->least == next.retired) {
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
