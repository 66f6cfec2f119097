// Sorts through callbacks: branchy code with every kind of waypoint.
// usage: sort [ROUNDS]    A round is about 43,000 instructions; the default is 5.
#include <array>
#include <span>
#include <utility>

#include "freestanding.hpp"

using namespace std::string_view_literals;

using Key = std::uint32_t;
using Order = bool (*)(Key, Key);

/// Marsaglia's xorshift: the same numbers on every run.
Key next_random(Key state) {
    state ^= state << 13U;
    state ^= state >> 17U;
    return state ^ state << 5U;
}

// noipa keeps each of these a real call with a name of its own.

[[gnu::noipa]] bool ascending(Key one, Key other) {
    return one < other;
}

[[gnu::noipa]] bool descending(Key one, Key other) {
    return one > other;
}

[[gnu::noipa]] void quicksort(Key* first, Key* last, Order before) {
    if (last - first < 2) {
        return;
    }
    const Key pivot = *first;
    Key* boundary = first;
    for (Key* key = first + 1; key != last; ++key) {
        if (before(*key, pivot)) {
            std::swap(*++boundary, *key);
        }
    }
    std::swap(*first, *boundary);
    quicksort(first, boundary, before);
    quicksort(boundary + 1, last, before);
}

/// The switch becomes a jump table.
[[gnu::noipa]] Key scramble(Key key) {
    switch (key % 8) {
        case 0: return key + 0x111;
        case 1: return key ^ 0xFF00;
        case 2: return key * 5;
        case 3: return key >> 1U;
        case 4: return ~key;
        case 5: return key << 3U;
        case 6: return key - 0x777;
        default: return key;
    }
}

/// Recurses once for each key, which is deeper than a tracer's return stack.
[[gnu::noipa]] bool is_sorted(std::span<const Key> keys, Order before) {
    return keys.size() < 2 || (is_sorted(keys.subspan(1), before) && !before(keys[1], keys[0]));
}

int run(const char* argument) {
    constexpr std::uint64_t default_rounds = 5;
    std::array<Key, 240> keys;
    Key random = 2463534242;
    print("sorting\n"sv);
    for (std::uint64_t round = number_or(argument, default_rounds); round > 0; --round) {
        for (Key& key : keys) {
            random = next_random(random);
            key = scramble(random);
        }
        const Order order = round % 2 == 0 ? ascending : descending;
        quicksort(keys.data(), keys.data() + keys.size(), order);
        asm volatile(INSTRUCTION_BARRIER);
        if (!is_sorted(keys, order)) {
            print("out of order\n"sv);
            return 1;
        }
        if (round == 2) {
            print("one round to go\n"sv);
        }
    }
    print("sorted\n"sv);
    return 0;
}
