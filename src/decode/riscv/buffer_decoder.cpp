#include "decode/riscv/buffer_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "decode/buffer_reading.hpp"
#include "files/riscv/source_choice.hpp"

namespace tracefab::decode {

RiscvBufferDecoder::RiscvBufferDecoder(CodeOfTask code_of, TraceVisitor& visitor)
    : surroundings_{visitor, std::move(code_of), {.partial = true}} {}

void RiscvBufferDecoder::start_buffer(std::span<const TraceSource> sources, TaskId task,
                                      std::optional<CpuId> harvester) {
    sources_ = sources;
    harvester_ = harvester;
    surroundings_.default_task = task;
    streams_.clear();
}

void RiscvBufferDecoder::decode(FileReader& file, std::uint64_t size) {
    const bool framed = !are_bare(sources_);
    const std::uint64_t syncs_before = surroundings_.syncs;
    busy_bytes_ = 0;
    read_in_pieces(file, framed ? round_down(size, frame_size) : size, [this, framed](ByteView piece) {
        if (framed) {
            splitter_.split(
                piece, [this](TraceId id, ByteView bytes) { feed(id, bytes); },
                [this] { interrupt(Discontinuity::LostSync); });
        } else {
            feed(std::nullopt, piece);
        }
    });
    interrupt(Discontinuity::NewBuffer);
    if (surroundings_.syncs == syncs_before && busy_bytes_ != 0 && !surroundings_.visitor.wants_packets()) {
        const bool is_known = harvester_ && std::ranges::count(sources_, *harvester_, &TraceSource::cpu) != 0;
        surroundings_.visitor.unsynced({is_known ? *harvester_ : sources_.front().cpu, surroundings_.default_task},
                                       busy_bytes_);
    }
    if (framed && size % frame_size != 0) {
        surroundings_.visitor.error(partial_frame_error(file));
    }
}

void RiscvBufferDecoder::feed(std::optional<TraceId> id, ByteView bytes) {
    if (StreamDecoder* stream = stream_of(id)) {
        busy_bytes_ += std::ranges::count_if(bytes, [](std::uint8_t byte) { return byte != 0 && byte != UINT8_MAX; });
        stream->feed(bytes);
    }
}

void RiscvBufferDecoder::interrupt(Discontinuity cause) {
    splitter_.forget_id();
    for (auto& [id, stream] : streams_) {
        if (stream) {
            stream->interrupt(cause);
        }
    }
    cause_ = cause;
}

StreamDecoder* RiscvBufferDecoder::stream_of(std::optional<TraceId> id) {
    const auto [entry, is_new] = streams_.try_emplace(id);
    std::optional<StreamDecoder>& stream = entry->second;
    if (!is_new) {
        return stream ? &*stream : nullptr;
    }
    const TraceSource* likeliest = riscv_source_of(sources_, id, std::nullopt, harvester_);
    if (likeliest == nullptr) {
        surroundings_.visitor.error(unknown_id_error(id.value_or(padding_id)));
        return nullptr;
    }
    const riscv::TraceSettings& framing = likeliest->riscv->settings;
    const auto source_of = [this, id, likeliest, &framing](const RiscvMessage& message) -> std::optional<TraceSource> {
        const TraceSource* source =
            framing.src_bits != 0 ? riscv_source_of(sources_, id, message.src, harvester_) : likeliest;
        if (source != nullptr && frames_alike(source->riscv->settings, framing)) {
            return *source;
        }
        if (!message.doubtful) {
            surroundings_.report({}, message.offset, fmt::format("no tracer is described for SRC {}", message.src));
        }
        return std::nullopt;
    };
    stream.emplace(framing, source_of, surroundings_).interrupt(cause_);
    return &*stream;
}

}  // namespace tracefab::decode
