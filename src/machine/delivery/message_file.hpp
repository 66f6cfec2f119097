#pragma once

#include <filesystem>
#include <vector>

#include "files/snapshot/harvest_joiner.hpp"
#include "machine/delivery/delivered_buffer.hpp"

namespace tracefab {

/// A snapshot that describes an STM, and what it was given.
struct MessageFile {
    std::filesystem::path folder;
    std::vector<MessageRun> runs;
    PlaceShifts shifts;  ///< If its buffer was rewritten.
};

}  // namespace tracefab
