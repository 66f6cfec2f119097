#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "catalogue/installation.hpp"
#include "run/run_config.hpp"
#include "software/software.hpp"

namespace tracefab {

/// More than the CPU can retire within the limit, so that a program that never ends is cut after it.
std::uint64_t instructions_within(Time limit, const PlatformDescription& platform, CpuId id);

/// The recording that was given, or a capture of the command, which lasts as long as this does; or else the shipped
/// sort.
class RecordedWorkload : public Workload {
public:
    /// A capture goes into `folder`, and is cut after more than any of `cpus` can run within the limit.
    /// It is made at the platform's level, unless given another.
    RecordedWorkload(const RunConfig& config, std::optional<Time> limit, const PlatformDescription& platform,
                     const std::vector<CpuId>& cpus, const Installation& installation,
                     const std::filesystem::path& folder, const ArchitectureLevel* level = nullptr);
    ~RecordedWorkload();
    RecordedWorkload(const RecordedWorkload&) = delete;
    RecordedWorkload& operator=(const RecordedWorkload&) = delete;

private:
    bool is_captured_ = false;
};

}  // namespace tracefab
