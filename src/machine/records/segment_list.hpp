#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/spilled_list.hpp"
#include "machine/records/segment.hpp"

namespace tracefab {

/// The segments of one CPU, in order.
class SegmentList {
public:
    /// If it `follows_on`, it lengthens the last segment where it can.
    void add(const Segment& segment, bool follows_on);

    /// The traced segment that has this position. It is fastest for positions near the last.
    std::optional<Segment> traced_at(std::uint64_t position) const;

    template <class Visit>
    void for_each(Visit&& visit) const {
        for (const Entry& entry : entries_) {
            visit(entry.segment);
        }
    }

private:
    struct Entry {
        Segment segment;
        std::uint64_t traced_end = 0;  ///< The furthest that a traced segment reaches, up to and including this one.
    };

    SpilledList<Entry> entries_;
    std::vector<std::uint64_t> page_ends_;  ///< That of each page's last entry, but for the last page.
};

}  // namespace tracefab
