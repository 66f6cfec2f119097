#include "tracefab/tpiu/test_pattern.hpp"

#include <algorithm>

#include "tracefab/tpiu/tpiu_registers.hpp"

namespace tracefab {
namespace {

constexpr std::uint32_t lowest_bit_of(std::uint32_t bits) {
    return bits & ~(bits - 1);
}

}  // namespace

void TestPattern::start(std::uint32_t control, unsigned cycles) {
    continuous_ = tpiu::continuous_pattern.is_set(control);
    const bool timed = tpiu::timed_pattern.is_set(control) && cycles != 0;
    selected_ = continuous_ || timed ? control & tpiu::patterns.mask() : 0;
    current_ = lowest_bit_of(selected_);
    cycles_per_turn_ = std::max(cycles, 1U);
    words_ = 0;
}

std::uint32_t TestPattern::next_word(unsigned width) {
    const std::uint32_t pins = Field{0, width}.get(word(width));
    if (++words_ % cycles_per_turn_ == 0) {
        end_turn();
    }
    return pins;
}

std::uint32_t TestPattern::word(unsigned width) const {
    const std::uint32_t walker = 1U << (words_ % width);
    if (tpiu::walking_ones.is_set(current_)) {
        return walker;
    }
    if (tpiu::walking_zeros.is_set(current_)) {
        return ~walker;
    }
    const std::uint32_t first = tpiu::pattern_aa55.is_set(current_) ? 0xAAAAAAAA : 0xFFFFFFFF;
    return words_ % 2 == 0 ? first : ~first;
}

void TestPattern::end_turn() {
    const std::uint32_t later = selected_ & ~(2 * current_ - 1);
    const std::uint32_t next = lowest_bit_of(later == 0 && continuous_ ? selected_ : later);
    if (next != current_) {
        current_ = next;
        words_ = 0;
    }
}

}  // namespace tracefab
