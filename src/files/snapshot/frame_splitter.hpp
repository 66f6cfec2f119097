#pragma once

#include <functional>
#include <vector>

#include "host/binary_file.hpp"
#include "tracefab/formats/source_runs.hpp"

namespace tracefab {

/// Takes the sources' bytes out of frames.
class FrameSplitter {
public:
    using Take = std::function<void(TraceId, ByteView)>;
    using Barrier = std::function<void()>;

    /// Calls `take` with the bytes of these whole frames in their order, and `barrier` for each barrier among them.
    void split(ByteView frames, const Take& take, const Barrier& barrier);
    /// The same with fewer calls, in which only each source's bytes and the barriers keep their order.
    void sort(ByteView frames, const Take& take, const Barrier& barrier);

    /// For frames that do not follow on from the last.
    void forget_id() { id_ = unknown_id; }

private:
    /// Unpacks the frames between barriers into `slots_`, a block at a time, and passes each block to `visit`.
    template <class Visit>
    void for_each_block(ByteView frames, const Barrier& barrier, Visit&& visit);
    void sort_block(ByteView block, const Take& take);

    TraceId id_ = unknown_id;
    Bytes slots_;
    std::vector<Bytes> sorted_;  ///< For each ID of a block, in the order in which they appear.
};

}  // namespace tracefab
