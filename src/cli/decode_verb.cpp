#include <array>
#include <csignal>
#include <iostream>

#include "cli/verb.hpp"
#include "decode/print.hpp"
#include "report/wording.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 1> decode_flags{{{"pcs", "", "One \"TID HEXADDRESS\" line for each instruction"}}};

ExitStatus perform_decode(const Arguments& arguments) {
    const std::vector<std::string>& folders = arguments.operands(1);
    if (folders.empty()) {
        throw InputError("decode", "name the folder that a run wrote, such as out");
    }
    // A reader such as head may leave early, which is no failure.
    std::signal(SIGPIPE, SIG_IGN);
    const decode::Totals totals = arguments.has("pcs") ? decode::print_addresses(folders.front(), std::cout)
                                                       : decode::print_listing(folders.front(), std::cout);
    if (std::cout.flush() && totals.errors != 0) {
        print_warnings(std::array{"the trace is damaged in " + counted(totals.errors, "place")});
    }
    return ExitStatus::Success;
}

}  // namespace

Verb decode_verb() {
    return {.name = "decode",
            .purpose = "List the instructions in a run's trace, or in any OpenCSD snapshot",
            .usage = "tracefab decode DIR [--pcs]",
            .example = "tracefab decode out --pcs | head",
            .flags = decode_flags,
            .perform = perform_decode};
}

}  // namespace tracefab::cli
