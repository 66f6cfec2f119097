// What --find found, with which its page opens.
#pragma once

#include <string>

#include "batch/sweep/results.hpp"
#include "report/html/markup.hpp"

namespace tracefab::html {

/// There must be a finding.
std::string answer_headline(const sweep::Results& results);
/// A row for each search, with what failed next to its answer. Nothing if there was no search.
Markup answer_table(const sweep::Results& results);

}  // namespace tracefab::html
