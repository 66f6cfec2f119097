#include "decode/etm4/buffer_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>
#include "decode/buffer_reading.hpp"

namespace tracefab::decode {

BufferDecoder::BufferDecoder(std::span<const TraceSource> sources, CodeOfTask code_of, TraceVisitor& visitor,
                             std::string place)
    : visitor_(visitor), code_of_(std::move(code_of)), place_(std::move(place)) {
    std::vector<Etm4Registers> accepted;
    for (const TraceSource& source : sources) {
        const TraceId id = source.registers.trace_id();
        if (!is_source_id(id) || !sources_.try_emplace(id, source).second) {
            throw InputError(
                place_, fmt::format("CPU {} has trace ID {:#04x}; it needs one of its own, from {:#04x} to {:#04x}",
                                    raw(source.cpu), raw(id), raw(first_source_id), raw(last_source_id)));
        }
        // One decoder for each kind of tracer shows whether OpenCSD accepts them all. The rest are made on demand.
        Etm4Registers kind = source.registers;
        kind.trctraceidr = 0;
        if (std::ranges::find(accepted, kind) == accepted.end()) {
            decoders_.try_emplace(id, source, code_of_, visitor_, place_);
            accepted.push_back(kind);
        }
    }
}

void BufferDecoder::decode(FileReader& file, std::uint64_t size, TaskId task) {
    task_ = task;
    in_buffer_.clear();
    read_in_pieces(file, round_down(size, frame_size), [this](ByteView piece) {
        splitter_.split(
            piece, [this](TraceId id, ByteView bytes) { deliver(id, bytes); },
            [this] { restart(Discontinuity::LostSync); });
    });
    restart(Discontinuity::NewBuffer);
    if (size % frame_size != 0) {
        visitor_.error(partial_frame_error(file));
    }
}

void BufferDecoder::restart(Discontinuity cause) {
    splitter_.forget_id();
    for (const TraceId id : std::exchange(running_, {})) {
        decoders_.at(id).finish();
    }
    cause_ = cause;
}

SourceDecoder& BufferDecoder::running_decoder(const TraceSource& source) {
    const TraceId id = source.registers.trace_id();
    SourceDecoder& decoder = decoders_.try_emplace(id, source, code_of_, visitor_, place_).first->second;
    if (running_.insert(id).second) {
        decoder.restart(cause_, task_);
        if (in_buffer_.insert(id).second) {
            decoder.start_buffer();
        }
    }
    return decoder;
}

void BufferDecoder::deliver(TraceId id, ByteView bytes) {
    if (const auto source = sources_.find(id); source != sources_.end()) {
        running_decoder(source->second).feed(bytes);
    } else if (strangers_.insert(id).second) {
        visitor_.error(unknown_id_error(id));
    }
}

}  // namespace tracefab::decode
