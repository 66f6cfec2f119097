// `tracefab linux`, for the tests that boot a guest.
#pragma once

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {

/// Runs the shell text in a guest that has the program `chains`. tracefab must exit with `status`.
inline CommandResult run_in_guest(const Workspace& work, const std::string& options, const std::string& text,
                                  int status = 0) {
    CommandResult result =
        work.tracefab("linux " + options + " --file " + quoted_word(workload("chains")) + " -- " + quoted_word(text));
    INFO(result.out << result.err);
    REQUIRE(result.status == status);
    return result;
}

/// The perf that reads a guest's recordings, on one of them.
inline std::string guest_perf_script(const Workspace& work, const std::string& file, const std::string& options) {
    return work
        .shell(quoted_word(prepared_dir() / "host/perf") + " script -i out/" + file + " --symfs out/symfs " + options)
        .out;
}

}  // namespace tracefab::test
