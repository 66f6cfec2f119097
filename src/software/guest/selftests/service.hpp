#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "software/guest/collector.hpp"
#include "software/guest/selftests/cases.hpp"
#include "software/guest/selftests/host_line.hpp"
#include "software/guest/selftests/host_perf.hpp"
#include "software/user_signals.hpp"

namespace tracefab::guest {

/// Answers guest-perf while the selftests run.
class SelftestService {
public:
    /// `folder` is the collector's, and `perf` is the host's.
    SelftestService(HostLine& line, Collector& collector, const MisuseLog& misuse, std::filesystem::path folder,
                    std::filesystem::path perf);

    /// Returns whether a request had come.
    bool serve(const UserSignals& signals);
    void note_output(const std::string& text);

    std::vector<SelftestCase> cases(std::span<const SelftestScript> scripts) const;

private:
    void collect();
    void begin_decoding(std::span<const std::string> words);
    void pass_on_output(const UserSignals& signals);

    HostLine& line_;
    Collector& collector_;
    const MisuseLog& misuse_;
    std::filesystem::path folder_;
    std::filesystem::path perf_;
    std::vector<Misuse> misuse_before_;
    std::optional<HostPerf> decoder_;
    bool has_output_ended_ = false;
    std::string transcript_;
    /// By the name of each file that came: how often each misuse happened while it was made.
    std::map<std::filesystem::path, std::vector<Misuse>> misuse_of_file_;
};

}  // namespace tracefab::guest
