#include "tracefab/base/bus/frame_packer.hpp"

#include <algorithm>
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

[[gnu::flatten]] void FramePacker::push(const Beats& beats) {
    started_ = true;
    // The formatter does not count bytes with the padding ID, so they have no place among the names.
    if (!formatted_ || beats.id != padding_id) {
        names_.push(beats.names());
    }
    if (!formatted_) [[unlikely]] {
        push_unformatted(beats);
        return;
    }
    const std::size_t most = beats.size() / (frame_size / 2) + 2;
    FrameStamp* stamp = stamps_.room(most);
    std::uint8_t* bytes = bytes_.room(most * frame_size);
    const BeatStamp* beat = beats.stamps.data();
    const std::uint32_t begin = beats.begin;
    formatter_.push(beats.id, beats.data, beats.size(),
                    [&](const FrameWords& frame, std::size_t payload, std::size_t done) {
                        while (beat->end - begin < done) {
                            ++beat;
                        }
                        *stamp++ = {beat->edge, payload};
                        frame.store(std::exchange(bytes, bytes + frame_size));
                    });
    frames_made_ += stamp - stamps_.end();
    stamps_.extend_to(stamp);
    bytes_.extend_to(bytes);
}

[[gnu::noinline]] void FramePacker::push_unformatted(const Beats& beats) {
    std::uint32_t done = 0;
    for (const BeatStamp& beat : beats.stamps) {
        while (done != beat.end - beats.begin) {
            unformatted_.bytes[unformatted_.payload++] = beats.data[done++];
            if (unformatted_.payload == frame_size) {
                queue(std::exchange(unformatted_, {}), beat.edge);
            }
        }
    }
}

void FramePacker::push(const Beat& beat) {
    std::array<std::uint8_t, std::size_t{2} * Beat::widest> data{};
    std::ranges::copy(beat.data, data.begin());
    BeatStamp stamp{.end = beat.size()};
    push(Beats{{&stamp, 1}, 0, beat.id, beat.names.encoder, beat.names.offset, data.data()});
}

void FramePacker::push_trigger(TraceId source) {
    if (formatted_) {
        push(Beat{.data = {raw(source)}, .names = {.size = 1}, .id = trigger_id});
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
    Frame frame;
    std::copy_n(bytes(), frame_size, frame.begin());
    names_.pop_frame(static_cast<std::uint8_t>(stamps_.front().payload), names);
    pop(1);
    return frame;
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

[[gnu::noinline]] void FramePacker::queue(const PackedFrame& frame, Cycle edge) {
    stamps_.push({edge, frame.payload});
    bytes_.push_all(frame.bytes);
    ++frames_made_;
}

}  // namespace tracefab
