#include "files/barrier_remover.hpp"

#include "tracefab/formats/etm4_packets.hpp"

namespace tracefab {
namespace {

/// Makes a decoder show a gap, forget its state and wait for an A-sync, which is what a barrier does in perf.
constexpr std::array<std::uint8_t, 2> discard_packet{0x00, 0x03};

}  // namespace

void BarrierRemover::push(const Frame& frame, Bytes& out) {
    if (frame == barrier_frame && seen_trace_) {
        rewriting_ = true;
        deformatter_ = {};
        sources_ = {};
    } else if (rewriting_) {
        for (const UnpackedFrame::Byte& byte : deformatter_.unpack(frame)) {
            if (byte.id) {
                pass(*byte.id, byte.value, out);
            }
        }
    } else {
        seen_trace_ = frame != barrier_frame;
        out.insert(out.end(), frame.begin(), frame.end());
    }
}

void BarrierRemover::pass(TraceId id, std::uint8_t byte, Bytes& out) {
    if (!is_source_id(id) || !sources_[raw(id)].awaits_sync) {
        put(id, {&byte, 1}, out);
        return;
    }
    Source& source = sources_[raw(id)];
    if (byte == etm4::alignment_sync.back() && source.zeros >= etm4::alignment_sync.size() - 1) {
        source.awaits_sync = false;
        put(id, discard_packet, out);
        put(id, etm4::alignment_sync, out);
    }
    source.zeros = byte == 0 ? source.zeros + 1 : 0;
}

void BarrierRemover::flush(Bytes& out) {
    constexpr std::array<std::uint8_t, 1> padding{};
    while (formatter_.holds_payload()) {
        put(padding_id, padding, out);
    }
}

void BarrierRemover::put(TraceId id, ByteView bytes, Bytes& out) {
    for (const std::uint8_t byte : bytes) {
        if (const PackedFrame* frame = formatter_.push(id, byte)) {
            out.insert(out.end(), frame->bytes.begin(), frame->bytes.end());
        }
    }
}

}  // namespace tracefab
