// The CoreSight formatter's 16-byte frames, which interleave the bytes of several sources.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "tracefab/formats/types.hpp"

namespace tracefab {

inline constexpr std::size_t frame_size = 16;
using Frame = std::array<std::uint8_t, frame_size>;

inline constexpr TraceId padding_id{0x00};
inline constexpr TraceId first_source_id{0x01};
inline constexpr TraceId last_source_id{0x6F};
inline constexpr TraceId flush_id{0x7B};
inline constexpr TraceId trigger_id{0x7D};

constexpr bool is_source_id(TraceId id) {
    return id >= first_source_id && id <= last_source_id;
}

/// What a trace port sends between frames, and what it may send inside one.
inline constexpr std::array<std::uint8_t, 4> full_sync{0xFF, 0xFF, 0xFF, 0x7F};
inline constexpr std::array<std::uint8_t, 2> half_sync{0xFF, 0x7F};

/// Four full syncs, which Linux writes over the first frame after a loss so that decoders reset.
inline constexpr Frame barrier_frame{0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0xFF, 0xFF, 0x7F,
                                     0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0xFF, 0xFF, 0x7F};

struct PackedFrame {
    Frame bytes{};
    std::uint8_t payload = 0;  ///< How many data bytes it carries, not counting padding.
};

/// A frame as two numbers, to treat the low bits of its even bytes at once. Those bytes hold an ID or seven bits of
/// data, and the last byte has one more bit for each of them.
struct FrameWords {
    static_assert(std::endian::native == std::endian::little);
    static constexpr std::uint64_t even_low_bits = 0x0001'0001'0001'0001;

    std::uint64_t low = 0;
    std::uint64_t high = 0;

    static FrameWords at(const std::uint8_t* bytes) {
        FrameWords words;
        std::memcpy(&words.low, bytes, sizeof low);
        std::memcpy(&words.high, bytes + sizeof low, sizeof high);
        return words;
    }
    void store(std::uint8_t* bytes) const {
        std::memcpy(bytes, &low, sizeof low);
        std::memcpy(bytes + sizeof low, &high, sizeof high);
    }

    /// Bit k is the low bit of byte 2k.
    unsigned low_bits() const {
        const std::uint64_t both = (low & even_low_bits) | (high & even_low_bits) << 4U;
        return static_cast<std::uint8_t>(both * 0x0001'0002'0004'0008 >> 48U);
    }
    FrameWords with_low_bits(unsigned bits) const {
        const std::uint64_t spread = bits * std::uint64_t{0x0000'2000'4000'8001};
        return {(low & ~even_low_bits) | (spread & even_low_bits),
                (high & ~even_low_bits) | (spread >> 4U & even_low_bits)};
    }
    unsigned extra_bits() const { return static_cast<unsigned>(high >> 56U); }

    /// Makes a frame of 15 whole bytes. Bit k of `id_slots` says that byte 2k is an ID.
    FrameWords packed(unsigned id_slots = 0, unsigned late_ids = 0) const {
        const FrameWords marked = with_low_bits(id_slots);
        return {marked.low, (marked.high << 8U >> 8U) | std::uint64_t{low_bits() | late_ids} << 56U};
    }
};

/// A frame as eight pairs of bytes, which are all treated at once.
using FramePairs [[gnu::vector_size(frame_size)]] = std::uint16_t;

/// The frame with the low bit given back to each even data byte.
inline FramePairs restored_pairs(const std::uint8_t* frame) {
    constexpr FramePairs extra_bit_of_pair{0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80};
    FramePairs pairs;
    std::memcpy(&pairs, frame, frame_size);
    const std::uint16_t extra_bits = frame[frame_size - 1];
    return pairs | (std::bit_cast<FramePairs>((extra_bit_of_pair & extra_bits) != 0) & 1);
}

/// For the usual frame, which holds only data of the source `id` that came before it, perhaps after that ID again.
/// Writes 16 bytes, and returns how many of them are the data; none for another frame.
inline std::uint32_t unpack_plain(const std::uint8_t* frame, TraceId id, std::uint8_t* data) {
    const FrameWords words = FrameWords::at(frame);
    const FramePairs pairs = restored_pairs(frame);
    if (((words.low | words.high) & FrameWords::even_low_bits) == 0) {
        std::memcpy(data, &pairs, frame_size);
        return frame_size - 1;
    }
    const auto restored = std::bit_cast<FrameWords>(pairs);
    const bool repeats_id = words.low_bits() == 1 && frame[0] >> 1U == raw(id) && words.extra_bits() % 2 == 0;
    FrameWords{restored.low >> 8U | restored.high << 56U, restored.high >> 8U}.store(data);
    return repeats_id ? frame_size - 2 : 0;
}

class Formatter {
public:
    /// An unchanged ID is sent again after this many frames, as on a Juno, so that a wrapped buffer can be read.
    static constexpr unsigned id_repeat_frames = 8;

    /// Adds one byte. Returns the frame that this completes, if any, valid until the next call.
    const PackedFrame* push(TraceId id, std::uint8_t byte);

    /// Adds `count` bytes, after which a frame's worth more must be readable. Calls `emit` with each frame that they
    /// complete, its payload, and how many of them have gone in by then.
    template <class Emit>
    void push(TraceId id, const std::uint8_t* bytes, std::size_t count, Emit&& emit) {
        constexpr std::size_t whole = frame_size - 1;
        const std::size_t if_data = id == padding_id ? 0 : SIZE_MAX;
        for (std::size_t done = 0; done < count;) {
            if (id != id_ || (frames_since_id_ >= id_repeat_frames && position_ == 0)) {
                put_id(id);
            }
            if (position_ == 0 && count - done >= whole) {
                unsigned since_id = frames_since_id_;
                for (; since_id < id_repeat_frames && count - done >= whole; ++since_id, done += whole) {
                    emit(FrameWords::at(bytes + done).packed(), whole & if_data, done + whole);
                }
                frames_since_id_ = since_id;
                continue;
            }
            const std::size_t part = std::min(count - done, whole - position_);
            // Copying too much, at a fixed size, is the faster way.
            std::memcpy(&open_[position_], bytes + done, frame_size);
            done += part;
            position_ += part;
            payload_ += part & if_data;
            if (position_ == whole) {
                emit(FrameWords::at(open_.data()).packed(id_slots_, late_ids_), payload_, done);
                id_slots_ = late_ids_ = 0;
                position_ = payload_ = 0;
                ++frames_since_id_;
            }
        }
    }

    /// Whether the open frame holds a byte that is not padding.
    bool holds_payload() const { return payload_ != 0; }
    bool between_frames() const { return position_ == 0; }

private:
    void put_id(TraceId id) {
        const std::size_t even = position_ - position_ % 2;
        const unsigned slot = 1U << (even / 2);
        // An ID needs an even position. At an odd one it swaps with the byte before, and is marked as late.
        open_[position_] = open_[even];
        late_ids_ |= slot * static_cast<unsigned>(position_ % 2);
        open_[even] = static_cast<std::uint8_t>(raw(id) << 1U);
        id_slots_ |= slot;
        ++position_;
        id_ = id;
        frames_since_id_ = 0;
    }

    /// Data bytes stay whole here, and lose their low bits only when the frame is closed.
    std::array<std::uint8_t, 2 * frame_size> open_{};
    unsigned id_slots_ = 0;  ///< Bit k: byte 2k is an ID.
    unsigned late_ids_ = 0;
    std::size_t position_ = 0;
    std::size_t payload_ = 0;
    PackedFrame closed_;
    std::optional<TraceId> id_;
    unsigned frames_since_id_ = 0;
};

/// The data bytes of one frame, without padding.
struct UnpackedFrame {
    struct Byte {
        std::optional<TraceId> id;  ///< Unknown until the stream has shown its first ID.
        std::uint8_t value = 0;
    };
    std::array<Byte, frame_size - 1> bytes{};
    std::size_t count = 0;

    const Byte* begin() const { return bytes.data(); }
    const Byte* end() const { return bytes.data() + count; }
};

class Deformatter {
public:
    UnpackedFrame unpack(std::span<const std::uint8_t, frame_size> frame);

private:
    std::optional<TraceId> id_;
};

}  // namespace tracefab
