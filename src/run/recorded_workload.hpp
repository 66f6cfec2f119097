#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalogue/installation.hpp"
#include "files/recording/reader.hpp"
#include "report/run_report.hpp"
#include "run/run_config.hpp"
#include "workload/program_ending.hpp"

namespace tracefab {

/// More than the CPU can retire within the limit, so that a program that never ends is cut after it.
std::uint64_t instructions_within(Time limit, const PlatformDescription& platform, CpuId id);

/// The recording that a run replays: the one given, or a capture of the command, which lasts as long as this does.
class RecordedWorkload {
public:
    /// A capture goes into `folder`, and is cut after more than any of `cpus` can run within the limit.
    /// It is made at the platform's level, unless given another.
    RecordedWorkload(const RunConfig& config, std::optional<Time> limit, const PlatformDescription& platform,
                     const std::vector<CpuId>& cpus, const Installation& installation,
                     const std::filesystem::path& folder, const ArchitectureLevel* level = nullptr);
    ~RecordedWorkload();
    RecordedWorkload(const RecordedWorkload&) = delete;
    RecordedWorkload& operator=(const RecordedWorkload&) = delete;

    const std::filesystem::path& file() const { return file_; }
    const std::shared_ptr<RecordingReader>& reader() const { return reader_; }
    const ProgramEnding& ending() const { return ending_; }
    const std::vector<std::string>& capture_warnings() const { return warnings_; }
    /// Those, and what a run with this outcome should know of the recording.
    std::vector<std::string> warnings(Outcome outcome) const;

private:
    std::filesystem::path file_;
    bool is_captured_ = false;
    std::shared_ptr<RecordingReader> reader_;
    ProgramEnding ending_;
    std::vector<std::string> warnings_;
};

}  // namespace tracefab
