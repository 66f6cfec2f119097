// What ran that a session asked to trace. Only reports and verification read it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "machine/delivery/session_files.hpp"
#include "machine/records/segment_list.hpp"

namespace tracefab {

struct ExecutionLog {
    std::map<CpuId, SegmentList> segments;
    std::set<std::shared_ptr<const void>> owned;  ///< What the segments point to.
    SessionFiles files;
    bool has_trace = true;     ///< Not if the session only samples.
    bool names_tasks = false;  ///< Whether a decoder can tell whose instructions they are.
    bool has_hidden = false;   ///< Strobing or a filter kept out some of what it would have asked for.
    /// Its positions count as SyncPoint::retired does, since software may exclude a level in the middle of a segment.
    bool counts_retired = false;

    bool has_traced(CpuId cpu, std::uint64_t position) const {
        const auto list = segments.find(cpu);
        return list != segments.end() && list->second.traced_at(position).has_value();
    }
};

}  // namespace tracefab
