// What a kernel says against itself while it lives on: the reports of KASAN and lockdep, BUGs and WARNINGs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "software/findings.hpp"

namespace tracefab::guest {

struct KernelReport {
    enum class Kind : std::uint8_t { Kasan, Lockdep, Bug, Warning };

    Kind kind = Kind::Warning;
    std::string line;  ///< Its headline, without the time.
};

/// Each headline once, and only the first few of each kind. There may be several copies of the log, since a command
/// can clear the kernel's own, or silence the console.
std::vector<KernelReport> find_kernel_reports(const std::vector<std::string>& logs);

/// Adds them to the findings, whose section must be there. All but a WARNING fail the run, unless a crash already does.
void enter_kernel_reports(const std::vector<std::string>& logs, bool has_crashed, Findings& findings);

}  // namespace tracefab::guest
