#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "decode/code_history.hpp"
#include "files/perf/reader.hpp"
#include "host/temporary_file.hpp"

namespace tracefab::decode {

/// All of a perf.data but its trace, and where that lies.
class PerfContents {
public:
    struct Extent {
        std::uint64_t position = 0;
        std::uint64_t size = 0;
    };
    /// The trace of an AUX record, as far as the file has it.
    struct Buffer {
        perf::Aux aux;
        Extent bytes;
        CodeHistory::Moment moment = 0;
        bool is_dropped = false;  ///< Its bytes should be in the file, and are not.
    };
    /// There is no sink where trace IDs are unique in the whole system.
    using Sink = std::optional<std::uint32_t>;

    /// `recording` is the file, or the folder that --kcore makes. Throws InputError.
    PerfContents(const std::filesystem::path& recording, const std::filesystem::path& symfs,
                 const perf::OnBreak& on_break = {});

    const std::filesystem::path& file() const { return file_; }
    /// The one in which the extents lie. It is the same, unless that has its trace compressed.
    std::filesystem::path trace_file() const;
    const perf::Event& event() const { return event_; }
    /// In the order in which a decoder takes them. The file may have none of the bytes of a ring in snapshot mode,
    /// and a record that is flagged TRUNCATED may speak of none.
    const std::vector<Buffer>& buffers() const { return buffers_; }
    /// All that the tool copied out of its rings, in the file's order.
    const std::vector<Extent>& copies() const { return copies_; }
    /// A message for each AUX record that finds no bytes and each copy that no record divides, unless that is usual.
    const std::vector<std::string>& mismatches() const { return mismatches_; }
    const std::vector<perf::Fork>& forks() const { return forks_; }
    /// Its fork or an exec.
    bool has_start_of(TaskId task) const { return started_.contains(task); }
    bool has_lost_records() const { return has_lost_records_; }
    /// perf 6.12 writes such files, but decodes no trace from them.
    bool is_piped_or_compressed() const { return is_piped_or_compressed_; }
    bool has_exit_of(TaskId task) const { return exited_.contains(task); }
    const CodeHistory& code() const { return *code_; }

    /// With the trace IDs that the kernel announced. Where it announces any, a CPU without one never traced.
    std::map<Sink, std::vector<TraceSource>> sources() const;
    Sink sink_of(CpuId cpu) const;
    /// For trace without frames: that of the CPU, or else the first. Throws InputError if the file has none.
    const TraceSource& source_of(CpuId cpu) const;

    CodeHistory::Moment moment_of(std::uint64_t timestamp) const;
    /// The first timestamp of a later moment.
    std::uint64_t end_of(CodeHistory::Moment moment) const;

private:
    class TraceIndex;

    void add_buffer(const perf::Aux& aux, const TraceIndex& index, std::uint64_t position,
                    const perf::OnBreak& on_break);
    void note_unused_copies(const TraceIndex& index);
    /// Leaves each buffer those of its bytes that the file has.
    void clip_buffers();
    /// Fills in the CPU where a record lacks it.
    void note_bare_source(CpuId& cpu, CpuId started_on);
    void note_life_of_task(const perf::Record& record, TaskId task);

    std::filesystem::path file_;
    std::shared_ptr<const TemporaryFile> unpacked_trace_;
    perf::Event event_;
    std::vector<Buffer> buffers_;
    std::vector<Extent> copies_;
    std::vector<std::string> mismatches_;
    std::vector<perf::Fork> forks_;
    std::set<TaskId> started_;
    std::set<TaskId> exited_;
    bool has_lost_records_ = false;
    bool is_piped_or_compressed_ = false;
    bool may_drop_trace_ = false;
    bool is_broken_ = false;
    std::vector<Time> times_;  ///< Of the kernel's records, in order.
    std::map<CpuId, perf::HardwareId> hardware_ids_;
    std::optional<CodeHistory> code_;
};

}  // namespace tracefab::decode
