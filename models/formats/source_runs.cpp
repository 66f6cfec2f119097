#include "tracefab/formats/source_runs.hpp"

namespace tracefab {

void unpack_slots(std::span<const std::uint8_t> frames, std::span<std::uint8_t> slots) {
    // A frame as eight pairs of bytes, which are all treated at once.
    using Pairs [[gnu::vector_size(frame_size)]] = std::uint16_t;
    constexpr Pairs extra_bit_of_pair{0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80};
    std::uint8_t* out = slots.data();
    for (std::size_t offset = 0; offset < frames.size(); offset += frame_size, out += frame_slots) {
        Pairs pairs;
        std::memcpy(&pairs, &frames[offset], frame_size);
        const std::uint16_t extra_bits = frames[offset + frame_slots];
        const Pairs data = pairs | (std::bit_cast<Pairs>((extra_bit_of_pair & extra_bits) != 0) & 1);
        const Pairs id_bytes = -(pairs & 1) & 0xFF;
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
