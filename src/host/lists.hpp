// What C++23 has as ranges::to and ranges::fold_left.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace tracefab {

/// What `make` gives for each of the items, in their order.
template <class Items, class Make>
auto list_of(const Items& items, Make make) {
    std::vector<std::remove_cvref_t<std::invoke_result_t<Make, decltype(*items.begin())>>> list;
    for (const auto& item : items) {
        list.push_back(std::invoke(make, item));
    }
    return list;
}

template <class Items, class Count = std::identity>
std::uint64_t sum_of(const Items& items, Count count = {}) {
    std::uint64_t sum = 0;
    for (const auto& item : items) {
        sum += std::invoke(count, item);
    }
    return sum;
}

}  // namespace tracefab
