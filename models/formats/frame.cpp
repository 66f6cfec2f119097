#include "tracefab/formats/frame.hpp"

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

}  // namespace

const PackedFrame* Formatter::push(TraceId id, std::uint8_t byte) {
    const bool even = position_ % 2 == 0;
    if (even && (id != id_ || frames_since_id_ >= id_repeat_frames)) {
        put_id(position_++, id);
    } else if (id != id_) {
        // An ID needs an even position: it swaps with the byte before it, and is marked as taking effect late.
        const std::size_t previous = position_ - 1;
        open_.bytes[position_++] = even_data(open_.bytes, previous);
        put_id(previous, id);
        open_.bytes[extra_bits_position] |= extra_bit(previous);
    }
    const PackedFrame* closed_by_id = close_if_full();
    put_data(id, byte);
    return closed_by_id != nullptr ? closed_by_id : close_if_full();
}

const PackedFrame* Formatter::close_if_full() {
    if (position_ < extra_bits_position) {
        return nullptr;
    }
    closed_ = open_;
    open_ = {};
    position_ = 0;
    ++frames_since_id_;
    return &closed_;
}

void Formatter::put_id(std::size_t position, TraceId id) {
    open_.bytes[position] = static_cast<std::uint8_t>(raw(id) << 1U | id_marker);
    id_ = id;
    frames_since_id_ = 0;
}

void Formatter::put_data(TraceId id, std::uint8_t byte) {
    if (position_ % 2 == 0) {
        open_.bytes[extra_bits_position] |= static_cast<std::uint8_t>((byte & id_marker) * extra_bit(position_));
        byte &= static_cast<std::uint8_t>(~id_marker);
    }
    open_.bytes[position_++] = byte;
    if (id != padding_id) {
        ++open_.payload;
    }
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
