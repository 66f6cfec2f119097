#pragma once

#include <map>
#include <optional>
#include <span>

#include "decode/riscv/stream_decoder.hpp"
#include "files/snapshot/frame_splitter.hpp"

namespace tracefab::decode {

/// Decodes buffers of RISC-V trace, in frames or bare. A message's SRC tells whose it is, or failing that its ATB ID.
class RiscvBufferDecoder {
public:
    RiscvBufferDecoder(CodeOfTask code_of, TraceVisitor& visitor);

    /// Starts afresh, with `task` for trace that has no context. `sources` must last until the next call. Where several
    /// of them fit a message, it counts as the `harvester`'s.
    void start_buffer(std::span<const TraceSource> sources, TaskId task, std::optional<CpuId> harvester = {});
    /// Decodes the next `size` bytes of the file as a harvest, which may begin and end in the middle of a message.
    void decode(FileReader& file, std::uint64_t size);
    /// After start_buffer(): bytes with this ID are not RISC-V trace, and no error.
    void pass_over(TraceId id) { streams_.try_emplace(id); }

private:
    StreamDecoder* stream_of(std::optional<TraceId> id);
    void feed(std::optional<TraceId> id, ByteView bytes);
    void interrupt(Discontinuity cause);

    Surroundings surroundings_;
    std::span<const TraceSource> sources_;
    std::optional<CpuId> harvester_;
    FrameSplitter splitter_;
    std::uint64_t busy_bytes_ = 0;  ///< Of the harvest, without those that either format sends when idle.
    Discontinuity cause_ = Discontinuity::NewBuffer;
    /// By ATB ID, which a bare buffer lacks. Empty where no source fits.
    std::map<std::optional<TraceId>, std::optional<StreamDecoder>> streams_;
};

}  // namespace tracefab::decode
