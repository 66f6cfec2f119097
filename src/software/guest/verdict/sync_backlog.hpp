#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "host/temporary_file.hpp"
#include "tracefab/base/ledger/ledger.hpp"

namespace tracefab::guest {

/// Keeps the ledger's entries on disk while a guest runs, and gives them back as its bytes are settled.
class SyncBacklog {
public:
    explicit SyncBacklog(Ledger& ledger);

    /// Later entries go straight to the ledger.
    void stop_keeping() { ledger_.postpone_entries(nullptr); }
    /// Enters all up to the first sync after these bytes.
    void catch_up(const ByteRange& range) {
        if (range.encoder != no_encoder && range.end() >= queue_of(range.encoder).horizon) {
            enter_until(range.encoder, range.end());
        }
    }
    void enter_all();

private:
    static constexpr std::size_t entries_in_chunk = 512;

    struct Queue {
        std::vector<SyncEntry> oldest;  ///< In reverse.
        std::deque<off_t> chunks;
        std::vector<SyncEntry> newest;
        std::uint64_t horizon = 0;  ///< The offset of the last sync that was entered.
    };

    Queue& queue_of(EncoderId encoder) {
        queues_.resize(std::max<std::size_t>(queues_.size(), raw(encoder)));
        return queues_[raw(encoder) - 1];
    }
    void keep(Queue& queue, const SyncEntry& entry);
    void refill(Queue& queue) const;
    void enter_until(EncoderId encoder, std::uint64_t offset);

    Ledger& ledger_;
    std::optional<TemporaryFile> file_;
    std::vector<Queue> queues_;
};

}  // namespace tracefab::guest
