#include "tracefab/formats/frame.hpp"

#include <bit>

#include "tracefab/formats/frame_runs.hpp"

namespace tracefab {
namespace {

// Even bytes hold an ID or seven bits of data; the last byte has one more bit for each of them.
constexpr std::size_t extra_bits_position = frame_size - 1;

constexpr std::uint8_t extra_bit(std::size_t even_position) {
    return static_cast<std::uint8_t>(1U << (even_position / 2));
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

/// Copies the frame with the low bit of each even data byte put back.
void restore_low_bits(std::span<const std::uint8_t, frame_size> frame, std::uint8_t* data) {
    const auto [low, high] = halves_of(frame.data());
    const unsigned extra_bits = frame[extra_bits_position];
    const std::array restored{low | scatter_low_bits(extra_bits), high | scatter_low_bits(extra_bits >> 4U)};
    std::memcpy(data, restored.data(), frame_size);
}

}  // namespace

const PackedFrame* Formatter::push(TraceId id, std::uint8_t byte) {
    const PackedFrame* completed = nullptr;
    push(id, {byte}, 1, [&completed](const PackedFrame& frame) { completed = &frame; });
    return completed;
}

void Formatter::put_id(TraceId id) {
    const std::size_t even = position_ - position_ % 2;
    // An ID needs an even position. At an odd one it swaps with the byte before, and is marked as taking effect late.
    open_[position_] = open_[even];
    late_ids_ |= static_cast<std::uint8_t>(extra_bit(even) * (position_ % 2));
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
    restore_low_bits(frame, data.data());
    return id_;
}

[[gnu::flatten]] FrameRuns::FrameRuns(std::span<const std::uint8_t, frame_size> frame, std::optional<TraceId>& id) {
    restore_low_bits(frame, data.data());
    const auto [low, high] = halves_of(frame.data());
    // No byte follows the last slot, so an ID there cannot be late.
    const unsigned late_ids = frame[extra_bits_position] & ~unsigned{extra_bit(extra_bits_position - 1)};
    unsigned from = 0;
    for (unsigned slots = gather_low_bits(low) | gather_low_bits(high) << 4U; slots != 0; slots &= slots - 1) {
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
