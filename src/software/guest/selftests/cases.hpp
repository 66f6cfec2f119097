// The results of perf's tests, as guest-selftests and the tests themselves print them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tracefab/base/registers/misuse.hpp"

namespace tracefab::guest {

struct SelftestScript {
    std::filesystem::path path;  ///< In the guest.
    std::string why_left_out;    ///< Empty if it is run.

    std::string name() const { return path.stem(); }
};

/// A result that a script prints, or else the whole script.
struct SelftestCase {
    enum class Result : std::uint8_t { Passed, Failed, Skipped };

    std::string name;
    std::filesystem::path script;
    Result result = Result::Failed;
    std::string message;  ///< Why it did not pass, as far as the test says.
    std::string output;
    std::vector<std::filesystem::path> recordings;  ///< Within the folder of results.
    std::vector<Misuse> misuse;                     ///< While they were made.
    std::vector<std::string> verdict;               ///< What tracefab found in them, if it failed.
};

/// Each script has at least one, even if the transcript never comes to it.
std::vector<SelftestCase> cases_in(const std::string& transcript, std::span<const SelftestScript> scripts);

}  // namespace tracefab::guest
