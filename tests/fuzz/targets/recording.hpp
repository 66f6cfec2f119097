#pragma once

#include <filesystem>

namespace tracefab::fuzz {

/// Reads each task of a recording from its start, and from its middle. Throws InputError.
void read_every_event(const std::filesystem::path& file);

}  // namespace tracefab::fuzz
