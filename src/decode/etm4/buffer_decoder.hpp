#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "decode/etm4/source_decoder.hpp"
#include "files/snapshot/frame_splitter.hpp"

namespace tracefab::decode {

/// Decodes buffers of ETMv4 frames, handing each source's bytes to its own decoder. A source costs nothing while it is
/// idle.
class BufferDecoder {
public:
    /// Throws InputError, naming `place`, if a source's trace ID is reserved or not its own.
    BufferDecoder(std::span<const TraceSource> sources, CodeOfTask code_of, TraceVisitor& visitor, std::string place);

    /// Decodes the next `size` bytes of the file afresh, as `task`'s where the trace has no context ID.
    void decode(FileReader& file, std::uint64_t size, TaskId task);
    /// Bytes with this ID are no error, though no tracer has it.
    void pass_over(TraceId id) { strangers_.insert(id); }

private:
    void restart(Discontinuity cause);
    void deliver(TraceId id, ByteView bytes);
    SourceDecoder& running_decoder(const TraceSource& source);

    TraceVisitor& visitor_;
    CodeOfTask code_of_;
    std::string place_;
    std::map<TraceId, TraceSource> sources_;
    std::map<TraceId, SourceDecoder> decoders_;
    std::set<TraceId> in_buffer_;  ///< The sources that have had bytes in this buffer.
    std::set<TraceId> running_;    ///< Those that have had bytes since its start or its latest barrier.
    Discontinuity cause_ = Discontinuity::NewBuffer;
    TaskId task_ = unknown_task;
    std::set<TraceId> strangers_;
    FrameSplitter splitter_;
};

}  // namespace tracefab::decode
