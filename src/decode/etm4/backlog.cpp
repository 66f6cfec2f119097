#include "decode/etm4/backlog.hpp"

#include <algorithm>

#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::decode {

std::optional<Backlog::LeadIn> Backlog::lead_in() const {
    const ByteView bytes = skipped();
    const auto last_sync_before = [&bytes](ByteView::iterator end) {
        return std::find_end(bytes.begin(), end, etm4::alignment_sync.begin(), etm4::alignment_sync.end());
    };
    const auto last = last_sync_before(bytes.end());
    const auto first = last != bytes.end() ? last_sync_before(last) : last;
    return first != last ? std::optional(LeadIn{{first, last}, {last, bytes.end()}}) : std::nullopt;
}

}  // namespace tracefab::decode
