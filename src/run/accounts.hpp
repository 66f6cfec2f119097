// Brings the report in line with what the files decode to.
#pragma once

#include <memory>
#include <span>

#include "report/run_report.hpp"
#include "run/testbed.hpp"
#include "verify/audit.hpp"

namespace tracefab {

/// Watches a recording for code that no decoder has, while it is replayed on the testbed.
class BookKeeper {
public:
    BookKeeper(Testbed& testbed, std::shared_ptr<RecordingReader> recording);
    BookKeeper(const BookKeeper&) = delete;
    BookKeeper& operator=(const BookKeeper&) = delete;
    ~BookKeeper();

    /// Once the run is over.
    verify::Books books() const;

private:
    const Testbed& testbed_;
    std::shared_ptr<RecordingReader> recording_;  ///< Null if there is no workload.
};

inline verify::Depth depth_of_audit(const RunConfig& config) {
    return config.verify ? verify::Depth::Everything : verify::Depth::WhatIsInDoubt;
}

/// Replaces the ledger's estimates of what decodes.
void enter_audit(const verify::Audit& audit, RunReport& report);

/// For software that has no kernel: each CPU ran the recording's first task from its start, perhaps again and again.
/// Call it after Testbed::finish().
void account_for_bare_run(const Testbed& testbed, const BookKeeper& keeper, SessionFiles files,
                          const std::shared_ptr<RecordingReader>& recording, verify::Depth depth, RunReport& report);

}  // namespace tracefab
