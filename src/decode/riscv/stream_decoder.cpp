#include "decode/riscv/stream_decoder.hpp"

#include <algorithm>
#include <utility>

#include "decode/riscv/etrace_decoder.hpp"
#include "decode/riscv/ntrace_decoder.hpp"

namespace tracefab::decode {

StreamDecoder::StreamDecoder(const riscv::TraceSettings& framing, SourceOf source_of, Surroundings& surroundings)
    : source_of_(std::move(source_of)),
      surroundings_(surroundings),
      splitter_(framing, !surroundings.options.partial) {}

void StreamDecoder::feed(ByteView piece) {
    splitter_.feed(piece, [this](const RiscvMessage& message) { take(message); });
}

void StreamDecoder::interrupt(Discontinuity cause) {
    splitter_.finish([this](const RiscvMessage& message) { take(message); });
    for (const auto& [src, hart] : harts_) {
        if (hart) {
            hart->interrupt(cause);
        }
    }
    cause_ = cause;
}

void StreamDecoder::finish() {
    splitter_.finish([this](const RiscvMessage& message) { take(message); });
    const bool unfinished =
        std::ranges::any_of(harts_, [](const auto& entry) { return entry.second && entry.second->tracing(); });
    interrupt(Discontinuity::NewBuffer);
    if (!surroundings_.alone || surroundings_.has_erred || surroundings_.visitor.wants_packets()) {
        return;
    }
    if (surroundings_.syncs == 0) {
        const StreamOptions& options = surroundings_.options;
        surroundings_.report(
            {}, splitter_.size(),
            std::string("the trace ends without having had a sync") + (options.only_src ? " from that source" : "") +
                (options.partial ? " after a place where messages are known to begin" : "") + ", so nothing decodes");
    } else if (unfinished && !surroundings_.options.partial) {
        surroundings_.report({}, splitter_.size(), "the trace ends before tracing does; it is cut off");
    }
}

void StreamDecoder::take(const RiscvMessage& message) {
    if (message.damage != nullptr) [[unlikely]] {
        take_damage(message);
        return;
    }
    if (latest_ == nullptr || message.src != latest_src_) {
        latest_ = hart_of(message);
        latest_src_ = message.src;
    }
    if (latest_ != nullptr) {
        latest_->take(message);
    }
}

/// The bytes may have been any hart's.
void StreamDecoder::take_damage(const RiscvMessage& damage) {
    bool matters = (surroundings_.alone && !surroundings_.has_erred) || surroundings_.visitor.wants_packets();
    for (const auto& [src, hart] : harts_) {
        if (hart && hart->tracing()) {
            hart->interrupt(Discontinuity::LostSync);
            matters = true;
        }
    }
    if (matters) {
        surroundings_.report({}, damage.offset, damage.damage);
    }
}

HartDecoder* StreamDecoder::hart_of(const RiscvMessage& message) {
    const auto [entry, is_new] = harts_.try_emplace(message.src);
    std::unique_ptr<HartDecoder>& hart = entry->second;
    const std::optional<TraceSource> source = is_new ? source_of_(message) : std::nullopt;
    if (source && source->riscv) {
        const riscv::TraceSettings& settings = source->riscv->settings;
        if (settings.format == riscv::Format::NTrace) {
            hart = std::make_unique<NTraceDecoder>(source->cpu, settings, surroundings_);
        } else {
            hart = std::make_unique<ETraceDecoder>(source->cpu, settings, surroundings_);
        }
        hart->interrupt(cause_);
    }
    return hart.get();
}

}  // namespace tracefab::decode
