#include "tracefab/formats/frame.hpp"

#include <bit>

#include "tracefab/formats/frame_runs.hpp"

namespace tracefab {
namespace {

constexpr std::size_t extra_bits_position = frame_size - 1;

constexpr std::uint8_t extra_bit(std::size_t even_position) {
    return static_cast<std::uint8_t>(1U << (even_position / 2));
}

}  // namespace

const PackedFrame* Formatter::push(TraceId id, std::uint8_t byte) {
    const PackedFrame* completed = nullptr;
    push(id, Frame{byte}.data(), 1, [&](const FrameWords& frame, std::size_t payload, std::size_t /*done*/) {
        frame.store(closed_.bytes.data());
        closed_.payload = static_cast<std::uint8_t>(payload);
        completed = &closed_;
    });
    return completed;
}

[[gnu::flatten]] FrameRuns::FrameRuns(std::span<const std::uint8_t, frame_size> frame, std::optional<TraceId>& id) {
    const FrameWords words = FrameWords::at(frame.data());
    const FramePairs restored = restored_pairs(frame.data());
    std::memcpy(data.data(), &restored, frame_size);
    // No byte follows the last slot, so an ID there cannot be late.
    const unsigned late_ids = frame[extra_bits_position] & ~unsigned{extra_bit(extra_bits_position - 1)};
    unsigned from = 0;
    for (unsigned slots = words.low_bits(); slots != 0; slots &= slots - 1) {
        const unsigned pair = std::countr_zero(slots);
        const unsigned even = 2 * pair;
        // The byte after a late ID moves into its place, and ends the run before it.
        data[even] = frame[even + 1];
        const unsigned end = even + (late_ids >> pair & 1U);
        add(id, from, end);
        id = TraceId{static_cast<std::uint8_t>(frame[even] >> 1U)};
        from = end + 1;
    }
    add(id, from, extra_bits_position);
}

void FrameRuns::add(std::optional<TraceId> id, unsigned from, unsigned end) {
    const auto size = static_cast<std::uint8_t>(end - from);
    if (count != 0 && runs[count - 1].id == id) [[unlikely]] {
        Run& last = runs[count - 1];
        std::memmove(&data[last.from + last.size], &data[from], size);
        last.size += size;
        return;
    }
    runs[count] = {id, static_cast<std::uint8_t>(from), size};
    count += static_cast<unsigned>(size != 0) & static_cast<unsigned>(id != padding_id);
}

UnpackedFrame Deformatter::unpack(std::span<const std::uint8_t, frame_size> frame) {
    UnpackedFrame unpacked;
    const FrameRuns runs(frame, id_);
    for (const FrameRuns::Run& run : runs) {
        for (const std::uint8_t value : std::span(runs.data).subspan(run.from, run.size)) {
            unpacked.bytes[unpacked.count++] = {run.id, value};
        }
    }
    return unpacked;
}

}  // namespace tracefab
