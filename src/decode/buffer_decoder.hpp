#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "decode/source_decoder.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::decode {

/// Decodes buffers of frames, handing each source's bytes to its own decoder.
class BufferDecoder {
public:
    /// Throws InputError, naming `place`, if a source's trace ID is reserved or not its own.
    BufferDecoder(std::span<const TraceSource> sources, const CodeOfTask& code_of, TraceVisitor& visitor,
                  const std::string& place);

    /// Decodes the next `size` bytes of the file afresh, as `task`'s where the trace has no context ID.
    void decode(FileReader& file, std::uint64_t size, TaskId task);

private:
    void restart(Discontinuity cause, TaskId task);
    void take_frame(std::span<const std::uint8_t, frame_size> frame);
    void deliver();

    TraceVisitor& visitor_;
    std::map<TraceId, SourceDecoder> decoders_;
    std::set<TraceId> strangers_;
    Deformatter deformatter_;
    TraceId gathered_id_ = padding_id;
    Bytes gathered_;
};

}  // namespace tracefab::decode
