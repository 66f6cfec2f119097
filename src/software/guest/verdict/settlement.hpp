#pragma once

#include <vector>

#include "files/snapshot/writer.hpp"
#include "machine/trace_memory.hpp"
#include "software/guest/verdict/kept_files.hpp"
#include "software/guest/verdict/sync_backlog.hpp"

namespace tracefab::guest {

/// Tells the ledger what became of the frames in the journals. It gives up each frame as soon as no buffer needs it, so
/// that little is unsettled at a time.
class Settlement {
public:
    Settlement(SinkWatch& watch, const KeptFiles& kept, SyncBacklog& backlog, Ledger& ledger, TraceMemory& memory);
    ~Settlement();

    /// Delivers a buffer as a decoder meets it, with its periods apart. A dump's frames also go into its snapshot.
    DeliveredBuffer deliver(FileWindow& file, const KeptBuffer& buffer, SnapshotWriter* snapshot);
    /// For trace that is in a file, but not where a decoder looks.
    void deliver_unlisted(const Piece& piece);
    /// Call it when every piece has been delivered.
    void finish();

private:
    struct Account;

    void note_file(const KeptFile& file);
    void note_buffer(const KeptBuffer& buffer);
    void blame(std::size_t sink, const FrameSpan& frames, Loss cause);
    /// Calls `visit` with the frames and new copies of their bytes, in pieces.
    template <class Visit>
    void copy(const Piece& piece, Visit&& visit);
    void give_up_before(std::size_t harvest);
    void give_up(std::size_t sink, std::uint64_t end);

    SinkWatch& watch_;
    SyncBacklog& backlog_;
    Ledger& ledger_;
    TraceMemory& memory_;
    std::vector<Account> accounts_;  ///< By sink.
};

}  // namespace tracefab::guest
