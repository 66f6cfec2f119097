#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "tracefab/base/ledger/ledger.hpp"

namespace tracefab {

/// The sync and flush points of each encoder, for as long as the bytes beside them can still be delivered.
class Landmarks final : public SyncWitness {
public:
    explicit Landmarks(const Ledger& ledger) : ledger_(ledger) {}

    void synced(EncoderId encoder, const SyncPoint& point) override;
    void flushed(EncoderId encoder, const FlushPoint& point) override;

    /// Its output describes no instructions.
    void add_stm(EncoderId encoder) { stms_.insert(encoder); }
    bool is_stm(EncoderId encoder) const { return stms_.contains(encoder); }

    /// The first at or after `offset`. Null if there is none yet.
    const SyncPoint* sync_from(EncoderId encoder, std::uint64_t offset) const;
    /// The last at or before `offset`. The start of the output counts as one.
    FlushPoint flush_until(EncoderId encoder, std::uint64_t offset) const;
    /// As Ledger::end_of.
    SyncPoint end_of(EncoderId encoder) const { return ledger_.end_of(encoder); }

private:
    struct Marks {
        std::deque<SyncPoint> syncs;
        std::deque<FlushPoint> flushes;
        std::size_t kept = 0;                ///< By the last pruning.
        mutable std::size_t last_found = 0;  ///< The next sync that is asked for is mostly the one after it.
    };

    const Marks& marks_of(EncoderId encoder) const;
    /// The same, without those that are of no more use if they are many.
    Marks& with_room(EncoderId encoder);

    const Ledger& ledger_;
    std::vector<Marks> marks_;  ///< By EncoderId.
    std::set<EncoderId> stms_;
};

}  // namespace tracefab
