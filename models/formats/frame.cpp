#include "tracefab/formats/frame.hpp"

#include <bit>

namespace tracefab {
namespace {

// Even bytes hold an ID or seven bits of data; the last byte has one more bit for each of them.
constexpr std::size_t extra_bits_position = frame_size - 1;
constexpr std::uint8_t id_marker = 1;

constexpr std::uint8_t extra_bit(std::size_t even_position) {
    return static_cast<std::uint8_t>(1U << (even_position / 2));
}

std::uint8_t even_data(std::span<const std::uint8_t, frame_size> frame, std::size_t position) {
    const bool low_bit = (frame[extra_bits_position] & extra_bit(position)) != 0;
    return frame[position] | (low_bit ? 1U : 0U);
}

// Half a frame as a number, to treat the low bits of its four even bytes at once.
using Half = std::uint64_t;
static_assert(std::endian::native == std::endian::little);
constexpr Half even_low_bits = 0x0001'0001'0001'0001;

constexpr unsigned gather_low_bits(Half half) {
    return static_cast<unsigned>(((half & even_low_bits) * 0x0001'0002'0004'0008) >> 48U) & 0xFU;
}

constexpr Half scatter_low_bits(unsigned bits) {
    return (Half{bits & 0xFU} * 0x0000'2000'4000'8001) & even_low_bits;
}

std::array<Half, 2> halves_of(const std::uint8_t* bytes) {
    std::array<Half, 2> halves{};
    std::memcpy(halves.data(), bytes, frame_size);
    return halves;
}

}  // namespace

const PackedFrame* Formatter::push(TraceId id, std::uint8_t byte) {
    const PackedFrame* completed = nullptr;
    push(id, {byte}, 1, [&completed](const PackedFrame& frame) { completed = &frame; });
    return completed;
}

void Formatter::put_id(TraceId id) {
    const std::size_t even = position_ - position_ % 2;
    if (even != position_) {
        // An ID needs an even position: it swaps with the byte before it, and is marked as taking effect late.
        open_[position_] = open_[even];
        late_ids_ |= extra_bit(even);
    }
    open_[even] = static_cast<std::uint8_t>(raw(id) << 1U);
    id_slots_ |= extra_bit(even);
    ++position_;
    id_ = id;
    frames_since_id_ = 0;
}

const PackedFrame& Formatter::close() {
    auto [low, high] = halves_of(open_.data());
    const Half extra_bits = gather_low_bits(low) | gather_low_bits(high) << 4U | late_ids_;
    low = (low & ~even_low_bits) | scatter_low_bits(id_slots_);
    high = (high & ~even_low_bits) | scatter_low_bits(id_slots_ >> 4U);
    closed_ = {std::bit_cast<Frame>(std::array{low, (high << 8U >> 8U) | extra_bits << 56U}),
               static_cast<std::uint8_t>(payload_)};
    id_slots_ = late_ids_ = 0;
    position_ = payload_ = 0;
    ++frames_since_id_;
    return closed_;
}

std::optional<TraceId> Deformatter::unpack_plain(std::span<const std::uint8_t, frame_size> frame,
                                                 std::span<std::uint8_t, frame_size> data) const {
    const auto [low, high] = halves_of(frame.data());
    if (((low | high) & even_low_bits) != 0 || id_ == padding_id) {
        return std::nullopt;
    }
    const unsigned extra_bits = frame[extra_bits_position];
    const std::array restored{low | scatter_low_bits(extra_bits), high | scatter_low_bits(extra_bits >> 4U)};
    std::memcpy(data.data(), restored.data(), frame_size);
    return id_;
}

UnpackedFrame Deformatter::unpack(std::span<const std::uint8_t, frame_size> frame) {
    UnpackedFrame unpacked;
    const auto add = [&unpacked](std::optional<TraceId> id, std::uint8_t value) {
        if (id != padding_id) {
            unpacked.bytes[unpacked.count++] = {id, value};
        }
    };
    for (std::size_t position = 0; position < extra_bits_position; position += 2) {
        std::optional<TraceId> next_byte_id = id_;
        if ((frame[position] & id_marker) == 0) {
            add(id_, even_data(frame, position));
        } else {
            id_ = TraceId{static_cast<std::uint8_t>(frame[position] >> 1U)};
            const bool takes_effect_late = (frame[extra_bits_position] & extra_bit(position)) != 0;
            next_byte_id = takes_effect_late ? next_byte_id : id_;
        }
        if (position + 1 < extra_bits_position) {
            add(next_byte_id, frame[position + 1]);
        }
    }
    return unpacked;
}

}  // namespace tracefab
