#include "tracefab/formats/execution.hpp"

namespace tracefab {

Block Block::split_front(std::uint32_t instructions) {
    const Address cut = address_of(instructions);
    const std::uint64_t rest_mask = instructions < mask_bits ? short_mask >> instructions : 0;
    const std::uint64_t front_mask = instructions < mask_bits ? short_mask ^ (rest_mask << instructions) : short_mask;
    const Block front{.start = start, .next = cut, .short_mask = front_mask, .count = instructions};
    start = cut;
    short_mask = rest_mask;
    count -= instructions;
    return front;
}

std::uint64_t EventSource::clear_stretch() const {
    // A skip may be broken off at once, so the look ahead is bounded.
    constexpr std::size_t most_looked_at = 1024;
    std::uint64_t instructions = 0;
    for (std::size_t index = 0; index < batch_.size(); ++index) {
        const auto* block = std::get_if<Block>(&batch_[index]);
        if (block == nullptr || index == most_looked_at) {
            return instructions;
        }
        instructions += block->count;
    }
    return instructions + clear_stretch_beyond();
}

std::uint64_t EventSource::skip(std::uint64_t most) {
    std::uint64_t passed = 0;
    for (; !batch_.empty(); pop()) {
        const std::uint64_t count = std::get<Block>(batch_.front()).count;
        if (passed + count > most) {
            return passed;
        }
        passed += count;
    }
    return passed + skip_beyond(most - passed);
}

}  // namespace tracefab
