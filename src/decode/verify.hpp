#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "tracefab/base/sync_log.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::decode {

struct Verdict {
    std::uint64_t instructions = 0;  ///< Decoded and found right.
    std::optional<std::string> failure;
};

/// Decodes a run's folder and compares it, address for address, with the stretches of `execution` that the ledger
/// says were delivered. Anything wrong, missing or extra is a failure, and so is an empty trace. With `only`, the
/// trace of other CPUs is passed over.
Verdict verify(const std::filesystem::path& folder, EventSource& execution, std::span<const DeliveredStretch> expected,
               std::optional<CpuId> only = std::nullopt);

}  // namespace tracefab::decode
