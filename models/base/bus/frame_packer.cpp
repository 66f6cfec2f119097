#include "tracefab/base/bus/frame_packer.hpp"

#include <utility>

namespace tracefab {
namespace {

constexpr std::uint8_t unformatted_end_marker = 0x01;

}  // namespace

std::vector<ByteRange> FramePacker::restart(bool formatted) {
    std::vector<ByteRange> inside;
    list_held(inside);
    *this = {};
    formatted_ = formatted;
    return inside;
}

[[gnu::flatten]] void FramePacker::push(const Beat& beat) {
    started_ = true;
    // The formatter does not count bytes with the padding ID, so they have no place among the names.
    if (!formatted_ || beat.id != padding_id) {
        names_.push(beat.names);
    }
    if (formatted_) {
        formatter_.push(beat.id, beat.data, beat.size(), [this](const PackedFrame& frame) { queue(frame); });
        return;
    }
    for (const std::uint8_t byte : beat.bytes()) {
        unformatted_.bytes[unformatted_.payload++] = byte;
        if (unformatted_.payload == frame_size) {
            queue(std::exchange(unformatted_, {}));
        }
    }
}

void FramePacker::push_trigger(TraceId source) {
    if (formatted_) {
        push({.data = {raw(source)}, .names = {.size = 1}, .id = trigger_id});
    }
}

void FramePacker::flush(unsigned frames_per_word) {
    while (formatted_ && (formatter_.holds_payload() || frames_made_ % frames_per_word != 0)) {
        pad_frame();
    }
}

void FramePacker::stop(unsigned frames_per_word) {
    if (!std::exchange(started_, false)) {
        return;
    }
    if (formatted_) {
        if (!formatter_.between_frames()) {
            pad_frame();
        }
        pad_frame();
    } else {
        unformatted_.bytes[unformatted_.payload] = unformatted_end_marker;
        queue(std::exchange(unformatted_, {}));
    }
    while (frames_made_ % frames_per_word != 0) {
        queue({});
    }
    formatter_ = {};
}

[[gnu::flatten]] Frame FramePacker::pop(FrameNames& names) {
    const PackedFrame frame = frames_.front();
    frames_.pop_front();
    names_.pop_frame(frame.payload, names);
    return frame.bytes;
}

void FramePacker::list_held(std::vector<ByteRange>& held) const {
    held.insert(held.end(), names_.ranges().begin(), names_.ranges().end());
}

void FramePacker::pad_frame() {
    const PackedFrame* frame = nullptr;
    while (frame == nullptr) {
        frame = formatter_.push(padding_id, 0);
    }
    queue(*frame);
}

[[gnu::noinline]] void FramePacker::queue(const PackedFrame& frame) {
    frames_.push_back(frame);
    ++frames_made_;
}

}  // namespace tracefab
