#include "tracefab/formats/source_runs.hpp"

namespace tracefab {

void unpack_slots(std::span<const std::uint8_t> frames, std::span<std::uint8_t> slots) {
    std::uint8_t* out = slots.data();
    for (std::size_t offset = 0; offset < frames.size(); offset += frame_size, out += frame_slots) {
        FramePairs pairs;
        std::memcpy(&pairs, &frames[offset], frame_size);
        const FramePairs data = restored_pairs(&frames[offset]);
        const FramePairs id_bytes = -(pairs & 1) & 0xFF;
        pairs = (data & ~id_bytes) | (pairs >> 8 & id_bytes);
        std::memcpy(out, &pairs, frame_size);
    }
}

std::size_t find_barrier(std::span<const std::uint8_t> frames) {
    const auto barrier = std::bit_cast<std::array<std::uint64_t, 2>>(barrier_frame);
    std::size_t offset = 0;
    for (; offset < frames.size(); offset += frame_size) {
        std::array<std::uint64_t, 2> halves{};
        std::memcpy(halves.data(), &frames[offset], frame_size);
        if (halves[0] == barrier[0] && halves[1] == barrier[1]) {
            break;
        }
    }
    return offset;
}

}  // namespace tracefab
