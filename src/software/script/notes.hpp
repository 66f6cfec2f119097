// What a script notes for the report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/place.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {
struct Findings;
namespace bare {
class Turns;
}
}  // namespace tracefab

namespace tracefab::script {

/// Where a step was written.
struct Origin {
    Place place;
    std::optional<Place> call;  ///< For a step of a procedure: the outermost call that led to it.
};

struct Finding {
    Origin origin;
    Time time;
    CpuId cpu{};
    std::string target;  ///< A register or an address, if the step got that far.
    std::string name;
    std::optional<std::uint64_t> actual;
    std::optional<std::uint64_t> expected;
    std::optional<std::uint64_t> mask;
    std::string text;
};

/// Counts all, and keeps the first.
struct FindingList {
    static constexpr std::size_t most_kept = 256;

    std::vector<Finding> first;
    std::uint64_t count = 0;

    void add(Finding finding) {
        if (++count <= most_kept) {
            first.push_back(std::move(finding));
        }
    }
};

struct Notes {
    FindingList reads;
    FindingList timeouts;  ///< Of polls that carry on. The others are failures.
    FindingList failures;
    FindingList unfinished;  ///< The step that each CPU was at, if a limit or a hang ended the run.

    /// Puts them as report.json, the summary and the page give them.
    void enter_in(Findings& findings, const bare::Turns& turns) const;
};

}  // namespace tracefab::script
