#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "files/riscv/splitter.hpp"
#include "files/riscv/stream_mender.hpp"
#include "files/snapshot/frame_gatherer.hpp"
#include "files/snapshot/frame_splitter.hpp"
#include "files/snapshot/writer.hpp"
#include "files/trace_source.hpp"

namespace tracefab {

/// Writes each source's trace, without frames, to a file of its own, as the harvests of one sink arrive. A source that
/// has no bytes gets no file. No file stays open.
class StreamWriter {
public:
    using Input = SnapshotWriter::Input;

    /// `folder`, such as DIR/streams, is created along with its first file. Writers for sinks with different sources
    /// may share it.
    StreamWriter(std::filesystem::path folder, std::vector<TraceSource> sources, Input input = Input::Memory);

    /// Adds a piece of any size.
    void write(ByteView piece);
    /// What comes next need not follow on; a frame or a RISC-V message that is incomplete is left out.
    void end_harvest();
    /// Forgets all that it was given of ETMv4 trace.
    void start_again();
    void finish();

    /// The files that the finished folder may hold, for OutputFolder::reserve.
    static std::vector<std::filesystem::path> file_names(std::span<const TraceSource> sources);

private:
    struct Output {
        Bytes waiting;
        bool exists = false;
        std::optional<StreamMender> mender;
    };
    /// The bytes of one ATB ID, or of a bare buffer.
    struct Lane {
        const TraceSource* source = nullptr;  ///< The only one, unless its messages carry an SRC.
        std::optional<RiscvSplitter> splitter;
        std::map<std::uint32_t, const TraceSource*> by_src;
        std::optional<std::uint32_t> last_src;
        Output* last_output = nullptr;  ///< That of `last_src`, if it has one.
    };

    Lane& lane_of(std::optional<TraceId> id);
    Output& output_of(const TraceSource& source) { return outputs_[&source - sources_.data()]; }
    void take(std::optional<TraceId> id, ByteView bytes);
    void take_message(std::optional<TraceId> id, Lane& lane, const RiscvMessage& message);
    Output* output_for(std::optional<TraceId> id, Lane& lane, std::uint32_t src);
    /// Call it after the splitter has given its messages, while they last.
    void keep_messages(const Lane& lane);
    void interrupt();
    /// Writes as many whole units as wait.
    void save(const TraceSource& source, std::size_t unit);

    std::filesystem::path folder_;
    std::vector<TraceSource> sources_;
    std::vector<Output> outputs_;  ///< One for each source.
    Input input_;
    FrameGatherer gatherer_;
    FrameSplitter splitter_;
    std::map<std::optional<TraceId>, Lane> lanes_;
};

}  // namespace tracefab
