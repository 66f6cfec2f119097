// Decoded trace as text. Printing stops early if the stream fails, which the caller sees from its state.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>

namespace tracefab::decode {

struct Totals {
    std::uint64_t instructions = 0;
    std::uint64_t exceptions = 0;
    std::uint64_t gaps = 0;    ///< Overflows, losses of sync and stretches with no image.
    std::uint64_t errors = 0;  ///< Stretches of trace that could not be decoded.
};

/// One "TID HEXADDRESS" line for each instruction. Where the trace has timestamps, they decide the order.
Totals print_addresses(const std::filesystem::path& folder, std::ostream& out);

/// One line for each range of instructions and each other event, and a closing total.
Totals print_listing(const std::filesystem::path& folder, std::ostream& out);

}  // namespace tracefab::decode
