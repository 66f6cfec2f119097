#pragma once

#include <filesystem>
#include <memory>

#include "decode/verify.hpp"
#include "run/simulation.hpp"

namespace tracefab {

/// Decodes the files of each session in `folder`, and compares them with what ran and with the gaps in the report.
/// The simulation must have been made with config.verify.
decode::Verdict verify_sessions(const std::filesystem::path& folder, const SimulationResult& result,
                                const std::shared_ptr<RecordingReader>& recording);

}  // namespace tracefab
