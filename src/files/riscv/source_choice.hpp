// Which RISC-V encoder a message is from.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>

#include "files/trace_source.hpp"

namespace tracefab {

inline bool are_riscv(std::span<const TraceSource> sources) {
    return !sources.empty() && sources.front().riscv;
}

/// Whether their buffer is a RAM sink's, without frames.
inline bool are_bare(std::span<const TraceSource> sources) {
    return are_riscv(sources) && !sources.front().riscv->framed;
}

/// Whether their messages can be told apart in one stream.
constexpr bool frames_alike(const riscv::TraceSettings& one, const riscv::TraceSettings& other) {
    return one.format == other.format && one.src_bits == other.src_bits && one.timestamps == other.timestamps &&
           one.extend_address == other.extend_address &&
           (one.format == riscv::Format::NTrace || !one.timestamps || one.timestamp_bytes == other.timestamp_bytes);
}

/// Whether these RISC-V encoders could share one stream.
inline bool src_tells_apart(std::span<const TraceSource> sources) {
    std::set<std::uint32_t> seen;
    for (const TraceSource& source : sources) {
        const riscv::TraceSettings& settings = source.riscv->settings;
        if (settings.src_bits == 0 || !frames_alike(settings, sources.front().riscv->settings) ||
            !seen.insert(Field{0, settings.src_bits}.get(settings.src_id)).second) {
            return false;
        }
    }
    return true;
}

/// The source that a stream has bytes of: that with this SRC, where one is given and the source sends one. Of several,
/// it prefers those known to have the stream's ATB ID, and then `harvester`. Null if there is none.
inline const TraceSource* riscv_source_of(std::span<const TraceSource> sources, std::optional<TraceId> id,
                                          std::optional<std::uint32_t> src, std::optional<CpuId> harvester = {}) {
    const TraceSource* best = nullptr;
    int best_rank = -1;
    for (const TraceSource& source : sources) {
        if (!source.riscv) {
            continue;
        }
        const riscv::TraceSettings& settings = source.riscv->settings;
        const bool has_id = id && source.riscv->atb_id == id;
        const bool fits = settings.src_bits == 0 ? has_id || !id || !source.riscv->atb_id
                                                 : !src || src == Field{0, settings.src_bits}.get(settings.src_id);
        const int rank = (has_id ? 2 : 0) + (source.cpu == harvester ? 1 : 0);
        if (fits && rank > best_rank) {
            best = &source;
            best_rank = rank;
        }
    }
    return best;
}

}  // namespace tracefab
