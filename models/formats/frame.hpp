// The CoreSight formatter's 16-byte frames, which interleave the bytes of several sources.
#pragma once

#include <algorithm>
#include <array>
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

class Formatter {
public:
    /// An unchanged ID is sent again after this many frames, as on a Juno, so that a wrapped buffer can be read.
    static constexpr unsigned id_repeat_frames = 8;

    /// Adds one byte. Returns the frame that this completes, if any, valid until the next call.
    const PackedFrame* push(TraceId id, std::uint8_t byte);

    /// Adds the first `count` of `bytes`, and passes each frame that they complete to `emit`.
    template <class Emit>
    void push(TraceId id, const Frame& bytes, std::size_t count, Emit&& emit) {
        for (std::size_t done = 0; done < count;) {
            if (id != id_ || (frames_since_id_ >= id_repeat_frames && position_ == 0)) {
                put_id(id);
            }
            const std::size_t part = std::min(count - done, frame_size - 1 - position_);
            if (done == 0) {
                // Copying too much, at a fixed size, is the faster way.
                std::memcpy(&open_[position_], bytes.data(), frame_size);
            } else {
                std::memcpy(&open_[position_], &bytes[done], part);
            }
            done += part;
            position_ += part;
            payload_ += id == padding_id ? 0 : part;
            if (position_ == frame_size - 1) {
                emit(close());
            }
        }
    }

    /// Whether the open frame holds a byte that is not padding.
    bool holds_payload() const { return payload_ != 0; }
    bool between_frames() const { return position_ == 0; }

private:
    void put_id(TraceId id);
    const PackedFrame& close();

    /// Data bytes stay whole here, and lose their low bits only when the frame is closed.
    std::array<std::uint8_t, 2 * frame_size> open_{};
    std::uint8_t id_slots_ = 0;  ///< Bit k: byte 2k is an ID.
    std::uint8_t late_ids_ = 0;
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
    /// For the usual frame, all data of the source before it: gives its ID, with the 15 bytes in `data`.
    std::optional<TraceId> unpack_plain(std::span<const std::uint8_t, frame_size> frame,
                                        std::span<std::uint8_t, frame_size> data) const;

private:
    std::optional<TraceId> id_;
};

}  // namespace tracefab
