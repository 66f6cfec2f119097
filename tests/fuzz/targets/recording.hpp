#pragma once

#include <filesystem>

namespace tracefab::fuzz {

/// Reads each task of a recording from its start, and from its middle. Throws InputError.
void read_every_event(const std::filesystem::path& file);
/// Runs it for 1 ms on a small platform. Throws InputError.
void simulate_briefly(const std::filesystem::path& file);
/// Does both. An import that cannot be read back is a finding.
void check_import(const std::filesystem::path& file);

}  // namespace tracefab::fuzz
