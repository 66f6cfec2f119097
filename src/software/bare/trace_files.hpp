#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "files/snapshot/writer.hpp"
#include "machine/delivery/message_file.hpp"
#include "machine/delivery/snapshot_output.hpp"
#include "machine/machine.hpp"
#include "machine/pin_probe.hpp"

namespace tracefab::bare {

/// The files of a run without a kernel: its dumps, the pins of each TPIU, and a snapshot of the trace in the dumps or,
/// if it dumps none, on the pins. It watches the register bus to learn how each tracer was set up.
class TraceFiles {
public:
    enum class Snapshot : std::uint8_t { OfDumps, OfPins, OfRamSinks };

    TraceFiles(Snapshot snapshot, Platform& platform, TraceMemory& memory, std::filesystem::path folder);

    /// Those that it may write beside the dumps.
    static std::set<std::filesystem::path> names(const PlatformDescription& platform);

    /// Each of these adds to the end of the file. `follows_loss` tells decoders to look for a sync first.
    void add_bytes(const std::string& file, Address address, std::uint64_t size);
    void add_trace(const std::string& file, const BufferPart& frames, bool follows_loss);
    /// For what was read from the RRD register of `sink`, which may end within a frame.
    void add_read_out(const std::string& file, const ComponentDescription& sink, ByteView bytes, bool follows_loss);
    /// Call it before those reads, to leave out what earlier ones took.
    void begin_read_out(const ComponentDescription& sink);
    /// A word that was read from RRD outside a dump. A frame of which a dump gets the rest stays whole in the snapshot.
    void note_stray_word(const ComponentDescription& sink, std::uint32_t word);

    void note_sink(const std::string& name);
    void note_task(TaskId task) { description_.task = task; }
    void note_mappings(const std::vector<Mapping>& mappings);

    /// Closes the files, and returns warnings. Without a sink and a source there is no snapshot.
    std::vector<std::string> finish(const ImageCheck& images);
    /// Once it has finished.
    const SessionFiles& for_decoder() const { return for_decoder_; }
    const std::optional<MessageFile>& message_file() const { return message_file_; }
    /// The first that gave trace, if any did.
    const std::string& sink() const { return sink_; }

private:
    FileWriter& writer_of(const std::string& file);
    void probe(Tpiu& port, bool for_snapshot);
    void note_source(const TraceSource& source);
    void add_barrier();
    void write_barrier();
    /// Leaves the source whose trace was dumped first, since bare bytes cannot say whose they are.
    void keep_one_source(const DeliveredBuffer& dumped, std::vector<std::string>& warnings);
    void note_access(const RegisterAccess& access);
    void note_etm(const ComponentDescription& etm);
    void note_stm(const ComponentDescription& stm);
    /// Puts those sources into the description that a decoder can tell apart.
    void describe_sources(std::vector<std::string>& warnings);
    void note_riscv_encoder(const ComponentDescription& encoder);
    void note_bridge(std::string_view name);
    std::uint32_t peek(const ComponentDescription& component, const Register& which) const;

    Platform& platform_;
    TraceMemory& memory_;
    std::filesystem::path folder_;
    bool is_bare_;  ///< The dumps are of what a TRBE or a RAM sink wrote.
    SnapshotWriter snapshot_;
    FrameDelivery delivery_;
    const std::function<void()> write_barrier_ = [this] { write_barrier(); };
    KnownMappings mappings_;
    SessionFiles for_decoder_;
    SnapshotDescription description_;
    std::string sink_;
    std::map<std::string, FileWriter> files_;
    std::map<std::string, Bytes> partial_frames_;  ///< By sink.
    std::map<CpuId, TraceSource> sources_;
    std::map<std::string, StmSource> stms_;
    std::optional<MessageFile> message_file_;
    std::deque<PinProbe> probes_;
};

}  // namespace tracefab::bare
