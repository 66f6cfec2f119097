// Decoded trace as text. Printing stops early if the stream fails, which the caller sees from its state.
// Of a file that is cut off, the intact part is printed before the InputError is thrown.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace tracefab::decode {

class TraceVisitor;

struct Totals {
    std::uint64_t instructions = 0;
    std::uint64_t exceptions = 0;
    std::uint64_t gaps = 0;    ///< Overflows, losses of sync, and stretches with no sync or no image.
    std::uint64_t errors = 0;  ///< Stretches of trace that could not be decoded.
    std::vector<std::string> first_errors;
    std::uint64_t unreadable = 0;  ///< Those gaps that are for want of code.
    std::vector<std::string> missing_images;
    std::uint64_t unsynced_bytes = 0;
};

/// Decodes some trace to a visitor.
using Decoding = std::function<void(TraceVisitor&)>;

Decoding decoding_of(const std::filesystem::path& folder,
                     const std::optional<std::filesystem::path>& symfs = std::nullopt,
                     const std::optional<std::string>& buffer = std::nullopt);

/// One "TID HEXADDRESS" line for each instruction. Where the trace has timestamps, they decide the order.
Totals print_addresses(const Decoding& decoding, std::ostream& out);

/// One line for each range of instructions and each other event, and a closing total.
Totals print_listing(const Decoding& decoding, std::ostream& out);

/// One line for each taken branch and each exception, with the functions that it leaves and enters.
Totals print_branches(const Decoding& decoding, std::ostream& out);

/// One "NAME;OUTER;INNER COUNT" line for each call stack, with the instructions that ran in it.
Totals print_folded(const Decoding& decoding, std::ostream& out);

/// One line for each packet of RISC-V trace, with its offset and its fields.
Totals print_packets(const Decoding& decoding, std::ostream& out);

}  // namespace tracefab::decode
