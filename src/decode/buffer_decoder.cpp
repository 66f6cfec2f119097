#include "decode/buffer_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracefab::decode {

BufferDecoder::BufferDecoder(std::span<const TraceSource> sources, const CodeOfTask& code_of, TraceVisitor& visitor,
                             const std::string& place)
    : visitor_(visitor) {
    for (const TraceSource& source : sources) {
        const TraceId id = source.registers.trace_id();
        if (!is_source_id(id) || !decoders_.try_emplace(id, source, code_of, visitor, place).second) {
            throw InputError(
                place, fmt::format("CPU {} has trace ID {:#04x}; it needs one of its own, from {:#04x} to {:#04x}",
                                   raw(source.cpu), raw(id), raw(first_source_id), raw(last_source_id)));
        }
    }
}

void BufferDecoder::decode(FileReader& file, std::uint64_t size, TaskId task) {
    constexpr std::uint64_t piece_size = 256 * frame_size;
    restart(Discontinuity::NewBuffer, task);
    for (std::uint64_t left = round_down(size, frame_size); left != 0;) {
        const Bytes piece = file.read(std::min(left, piece_size));
        left -= piece.size();
        for (ByteView rest = piece; !rest.empty(); rest = rest.subspan(frame_size)) {
            const auto frame = rest.first<frame_size>();
            if (std::ranges::equal(frame, barrier_frame)) {
                restart(Discontinuity::LostSync, task);
            } else {
                take_frame(frame);
            }
        }
        deliver();
    }
    for (auto& [id, decoder] : decoders_) {
        decoder.finish();
    }
    if (size % frame_size != 0) {
        visitor_.error(file.error("the buffer ends in part of a frame").what());
    }
}

void BufferDecoder::restart(Discontinuity cause, TaskId task) {
    deliver();
    deformatter_ = {};
    for (auto& [id, decoder] : decoders_) {
        decoder.restart(cause, task);
    }
}

void BufferDecoder::take_frame(std::span<const std::uint8_t, frame_size> frame) {
    for (const UnpackedFrame::Byte& byte : deformatter_.unpack(frame)) {
        if (!byte.id || !is_source_id(*byte.id)) {
            continue;
        }
        if (*byte.id != gathered_id_) {
            deliver();
            gathered_id_ = *byte.id;
        }
        gathered_.push_back(byte.value);
    }
}

void BufferDecoder::deliver() {
    if (gathered_.empty()) {
        return;
    }
    if (const auto decoder = decoders_.find(gathered_id_); decoder != decoders_.end()) {
        decoder->second.feed(gathered_);
    } else if (strangers_.insert(gathered_id_).second) {
        visitor_.error(fmt::format("no tracer is described for the bytes with trace ID {:#04x}", raw(gathered_id_)));
    }
    gathered_.clear();
}

}  // namespace tracefab::decode
