#pragma once

#include <span>
#include <string>

#include "batch/sweep/results.hpp"

namespace tracefab::sweep {

/// From the best to the worst.
inline constexpr std::array<std::string_view, 8> outcome_words{"ok",    "loss", "limit", "hang",
                                                               "abort", "-",    "error", "crash"};

std::string outcome_word(const Results& results, const Row& row);
/// An index into outcome_words.
std::size_t worst_outcome(const Results& results, std::span<const Row> seeds);
/// The worst of the seeds, and how many had it if not all.
std::string map_cell(const Results& results, std::span<const Row> seeds);
std::string finding_text(const std::string& path, const Finding& finding);
/// The first message, and the paths of the others.
std::string unmet_text(const std::vector<Unmet>& failed);

/// Whether a summary has the table of points also beside a map, or for several searches.
enum class PointTable : std::uint8_t { IfAlone, Always };

/// A map of outcomes if two paths vary, or else a table; then what --find found, and the totals.
std::string summary_of(const Results& results, PointTable table = PointTable::IfAlone);

/// Such as "a.size=1KiB, b.width=32 bits", for as many paths as there are values.
std::string assignments(std::span<const std::string> paths, std::span<const Value> values);

}  // namespace tracefab::sweep
