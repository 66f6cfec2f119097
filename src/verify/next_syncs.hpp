#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "machine/delivery/session_files.hpp"

namespace tracefab::verify {

/// A place in a session's trace.
struct TracePlace {
    std::size_t buffer = 0;  ///< In the order in which a decoder takes them.
    std::uint64_t byte = 0;  ///< Among those that the buffer has with one trace ID, or among all if it has no frames.
};

/// Finds where a session's trace goes on from a few positions, in one pass over its deliveries.
class NextSyncs {
public:
    /// Positions count as SyncPoint::position does.
    void want(CpuId cpu, std::uint64_t position) { found_.try_emplace({cpu, position}); }
    void search(const SessionFiles& files, const std::map<EncoderId, CpuId>& cpus);
    /// The first sync that the files have at or after a position that was wanted.
    std::optional<TracePlace> from(CpuId cpu, std::uint64_t position) const;

private:
    struct Sync {
        std::uint64_t position = 0;
        TracePlace place;
    };

    void offer(CpuId cpu, const Sync& sync);

    /// For each position that is wanted, the earliest sync from there up to the next such position.
    std::map<std::pair<CpuId, std::uint64_t>, std::optional<Sync>> found_;
};

}  // namespace tracefab::verify
