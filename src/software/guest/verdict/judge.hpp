#pragma once

#include <filesystem>

#include "software/findings.hpp"
#include "software/guest/results.hpp"
#include "software/guest/verdict/sink_watch.hpp"
#include "software/guest/verdict/sync_backlog.hpp"
#include "software/hardware.hpp"

namespace tracefab::guest {

/// Watches a guest from the hardware's side, and at the end holds the command's files against what it has seen.
class Judge {
public:
    /// Make it before the simulation.
    explicit Judge(Hardware& hardware)
        : hardware_(hardware),
          chronicle_(hardware.platform, hardware.machine.os.vhe ? KernelLevel::El2 : KernelLevel::El1),
          watch_(hardware.platform, hardware.ledger, chronicle_),
          backlog_(hardware.ledger) {}

    Chronicle& chronicle() { return chronicle_; }

    /// Settles the ledger, gives each dump a snapshot, and completes the findings, whose section must be there.
    /// `perf` is the program that reads the guest's recordings. Call it once, before the stage is finished.
    void judge(const Collected& files, const std::filesystem::path& folder, const std::filesystem::path& perf,
               Findings& findings);

private:
    Hardware& hardware_;
    Chronicle chronicle_;
    SinkWatch watch_;
    SyncBacklog backlog_;
};

}  // namespace tracefab::guest
