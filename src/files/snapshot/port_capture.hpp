// What a probe has taken from a TPIU's pins: frames, with syncs between and within them.
#pragma once

#include <filesystem>
#include <memory>

#include "host/temporary_file.hpp"

namespace tracefab {

/// Whether the file begins as a port's capture does. In memory, syncs come only four at a time, as a barrier.
bool looks_like_port_capture(const std::filesystem::path& file);

/// Its whole frames from the first full sync on, with a barrier where a sync cuts one short.
/// Arm's DSTREAM ends each 512 bytes with 8 of its own.
std::shared_ptr<const TemporaryFile> frames_of_port_capture(const std::filesystem::path& file, bool is_from_dstream);

}  // namespace tracefab
