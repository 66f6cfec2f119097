// Algorithms that give their result as a value, which those of C++20 do not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace tracefab {

/// What `make` gives for each of the items, in their order.
template <class Items, class Make>
auto list_of(const Items& items, Make make) {
    std::vector<std::remove_cvref_t<std::invoke_result_t<Make, decltype(*items.begin())>>> list;
    list.reserve(std::size(items));
    for (const auto& item : items) {
        list.push_back(std::invoke(make, item));
    }
    return list;
}

/// Null if no item passes.
template <class Items, class Test>
auto* first_where(Items& items, Test test) {
    const auto found = std::ranges::find_if(items, test);
    return found != items.end() ? &*found : nullptr;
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
