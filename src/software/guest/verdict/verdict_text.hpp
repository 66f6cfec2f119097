// The judge's own part of the report.
#pragma once

#include <filesystem>
#include <span>

#include "software/findings.hpp"
#include "software/guest/verdict/sessions.hpp"

namespace tracefab::guest {

/// Adds the files, their flaws and the notes to the findings' section and lines, and says how to open the files.
void enter_sessions(std::span<const Session> sessions, std::span<const std::string> notes,
                    const std::filesystem::path& perf, Findings& findings);

}  // namespace tracefab::guest
