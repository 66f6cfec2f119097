#pragma once

#include <filesystem>
#include <string>

#include "config/json.hpp"

namespace tracefab::test {

/// Runs FOLDER/run.json, and holds its report against its files and those against the workload. Returns a line for
/// each fault. The seed picks one dearer check besides: another pace, no --verify, --count-only, or the lister.
std::string faults_of_run(unsigned seed, const Json& config, const std::filesystem::path& folder);

}  // namespace tracefab::test
