#pragma once

#include <map>
#include <set>
#include <string>

#include "software/bare/trace_files.hpp"
#include "software/debug/target.hpp"

namespace tracefab::debug {

/// Watches a client read trace, through an RRD register or from an ETR's memory, and hands each whole frame to the
/// run's files. That is its delivery.
class ReadOut {
public:
    ReadOut(Platform& platform, Ledger& ledger, bare::TraceFiles& files);
    ReadOut(const ReadOut&) = delete;
    ReadOut& operator=(const ReadOut&) = delete;

    /// All that the run's files may be called.
    static std::set<std::filesystem::path> file_names(const PlatformDescription& platform);

    void note_memory_read(const Transfer& transfer);

private:
    void note_access(const RegisterAccess& access);
    void note_control(const ComponentDescription& sink, bool is_enabled);
    void note_word(const ComponentDescription& sink, std::uint32_t word);
    bool holds_trace(Address frame);
    /// Notes that a frame comes from `store`, and returns whether a decoder must forget those before it.
    bool begins_capture(const std::string& store);

    const PlatformDescription& platform_;
    Ledger& ledger_;
    bare::TraceFiles& files_;
    std::map<std::string, Bytes> open_frames_;  ///< By sink.
    std::set<std::string> enabled_sinks_;
    Address next_in_frame_{};  ///< Where a read must be to continue the frame of memory that is being read.
    std::string last_store_;   ///< Empty until the first frame.
    bool has_restarted_ = false;
};

}  // namespace tracefab::debug
