#include "machine/delivery/delivery_list.hpp"

#include <algorithm>
#include <numeric>

#include "host/lists.hpp"

namespace tracefab {

void DeliveryList::push_back(const Delivery& delivery) {
    const std::size_t first_period = periods_.size();
    for (const DeliveredPeriod& period : delivery.buffer.periods) {
        periods_.push_back(period);
    }
    heads_.push_back({delivery.number, first_period, periods_.size(), static_cast<const BufferDamage&>(delivery.buffer),
                      delivery.is_stored});
    has_stored_ = has_stored_ || delivery.is_stored;
}

Delivery DeliveryList::operator[](std::size_t index) const {
    const Head head = heads_[index];
    Delivery delivery{head.number, {head.damage}, head.is_stored};
    for (std::size_t period = head.first_period; period != head.end_period; ++period) {
        delivery.buffer.periods.push_back(periods_[period]);
    }
    return delivery;
}

std::vector<std::size_t> DeliveryList::order() const {
    const std::vector<std::size_t> numbers = list_of(heads_, [](const Head& head) { return head.number; });
    std::vector<std::size_t> indexes(numbers.size());
    std::iota(indexes.begin(), indexes.end(), 0);
    std::ranges::stable_sort(indexes, {}, [&numbers](std::size_t index) { return numbers[index]; });
    return indexes;
}

}  // namespace tracefab
