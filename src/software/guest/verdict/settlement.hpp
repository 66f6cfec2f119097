#pragma once

#include <boost/icl/interval_map.hpp>
#include <vector>

#include "files/snapshot/writer.hpp"
#include "machine/trace_memory.hpp"
#include "software/guest/verdict/kept_files.hpp"

namespace tracefab::guest {

/// Tells the ledger what became of the frames in the journals.
class Settlement {
public:
    Settlement(SinkWatch& watch, Ledger& ledger, TraceMemory& memory);

    /// Delivers a buffer as a decoder meets it. A dump's frames also go into its snapshot.
    DeliveredBuffer deliver(FileWindow& file, const KeptBuffer& buffer, SnapshotWriter* snapshot);
    /// For trace that is in a file, but not where a decoder looks.
    void deliver_unlisted(const Piece& piece);
    /// Gives up the journals' own copies. What was harvested and is in no file goes to `unsaved`.
    void finish(Loss unsaved);

private:
    using Causes = boost::icl::interval_map<std::uint64_t, Loss, boost::icl::partial_enricher>;

    /// Calls `visit` with the frames and new copies of their bytes, in pieces.
    template <class Visit>
    void copy(const Piece& piece, Visit&& visit);
    void note_harvest(const KeptBuffer& buffer, const Piece& piece, bool is_first);
    void blame(std::size_t sink, const FrameSpan& frames, Loss cause);

    SinkWatch& watch_;
    Ledger& ledger_;
    TraceMemory& memory_;
    std::vector<Causes> causes_;  ///< By sink: why its frames are lost, if they are.
};

}  // namespace tracefab::guest
