// Takes many frames apart at a time. A frame's first 15 bytes are its slots, which are numbered through all frames.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tracefab/formats/frame.hpp"

namespace tracefab {

inline constexpr std::uint32_t frame_slots = frame_size - 1;

/// What bytes have until the stream has shown its first ID. No frame can hold it.
inline constexpr TraceId unknown_id{0x80};

/// The slots between one ID and the next. There may be none.
struct SourceRun {
    TraceId id{};
    std::uint32_t first = 0;
    std::uint32_t size = 0;
};

/// Bit k says that byte 2k of the frame is an ID.
inline unsigned id_marks(const std::uint8_t* frame) {
    return FrameWords::at(frame).low_bits();
}

inline unsigned count_ids(const std::uint8_t* frame) {
    // Unless the compiler may assume an instruction for it, std::popcount is a call.
    static constexpr auto counts = [] {
        std::array<std::uint8_t, 256> table{};
        for (unsigned marks = 0; marks < table.size(); ++marks) {
            table[marks] = static_cast<std::uint8_t>(std::popcount(marks));
        }
        return table;
    }();
    return counts[id_marks(frame)];
}

/// Calls `visit` with each run in whole frames, given the ID in force before them. Returns the one after them.
template <class Visit>
TraceId visit_runs(std::span<const std::uint8_t> frames, TraceId id, Visit&& visit) {
    constexpr std::uint32_t pairs = frame_size / 2;
    // One loop over the IDs of several frames mispredicts less than a loop for each.
    constexpr std::uint32_t group_frames = 64 / pairs;
    const auto count = static_cast<std::uint32_t>(frames.size() / frame_size);
    std::uint32_t first = 0;
    for (std::uint32_t group = 0; group < count; group += group_frames) {
        std::uint64_t marks = 0;
        for (std::uint32_t number = std::min(count, group + group_frames); number-- != group;) {
            marks = marks << pairs | id_marks(&frames[number * frame_size]);
        }
        for (; marks != 0; marks &= marks - 1) {
            const std::uint32_t mark = std::countr_zero(marks);
            const std::uint32_t number = group + mark / pairs;
            const std::uint32_t even = mark % pairs * 2;
            const std::uint8_t* frame = &frames[number * frame_size];
            // An ID that takes effect late swaps slots with the byte after it. None follows the last.
            const std::uint32_t slot = number * frame_slots + even + ((frame[frame_slots] & 0x7FU) >> even / 2 & 1U);
            visit(SourceRun{id, first, slot - first});
            id = TraceId{static_cast<std::uint8_t>(frame[even] >> 1U)};
            first = slot + 1;
        }
    }
    visit(SourceRun{id, first, count * frame_slots - first});
    return id;
}

/// Puts the data of whole frames in the slots that their runs name. `slots` must be as long as `frames`.
void unpack_slots(std::span<const std::uint8_t> frames, std::span<std::uint8_t> slots);

/// The offset of the first barrier among whole frames, or else their size.
std::size_t find_barrier(std::span<const std::uint8_t> frames);

}  // namespace tracefab
