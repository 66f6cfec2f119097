// The versions of Linux and perf that `tracefab linux --linux` offers.
#pragma once

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

/// Fetches that version unless it is there. Returns its perf for this machine, as a shell word.
inline std::string prepare_linux(const Workspace& work, const std::string& version) {
    const CommandResult result = work.tracefab("linux --prepare --linux " + version);
    INFO(result.err);
    REQUIRE(result.status == 0);
    const std::string lead_in = "Read its recordings with ";
    const std::size_t start = result.out.find(lead_in);
    REQUIRE(start != std::string::npos);
    const std::string path = result.out.substr(start + lead_in.size());
    return quoted_word(path.substr(0, path.find('\n')));
}

}  // namespace tracefab::test
