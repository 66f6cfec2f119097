#include "files/frame_gatherer.hpp"

namespace tracefab {

Bytes FrameGatherer::gather_bytewise(ByteView piece, bool from_port) {
    Bytes frames;
    for (const std::uint8_t byte : piece) {
        if (const Frame* frame = from_port ? push_from_port(byte) : push_from_memory(byte)) {
            frames.insert(frames.end(), frame->begin(), frame->end());
        }
    }
    return frames;
}

const Frame* FrameGatherer::push_from_memory(std::uint8_t byte) {
    frame_[filled_] = byte;
    filled_ = (filled_ + 1) % frame_size;
    return filled_ == 0 ? &frame_ : nullptr;
}

const Frame* FrameGatherer::push_from_port(std::uint8_t byte) {
    latest_ = {latest_[1], latest_[2], latest_[3], byte};
    if (latest_ == full_sync) {
        port_aligned_ = true;
        filled_ = 0;
        return nullptr;
    }
    // In a frame no even byte is 0xFF, so a pair that starts with it belongs to a sync of either kind.
    if (filled_ % 2 == 1 && frame_[filled_ - 1] == half_sync.front()) {
        --filled_;
        return nullptr;
    }
    return port_aligned_ ? push_from_memory(byte) : nullptr;
}

}  // namespace tracefab
