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

}  // namespace tracefab
