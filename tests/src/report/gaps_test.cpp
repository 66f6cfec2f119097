#include "report/sections/gaps.hpp"

#include <regex>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the summary shows the earliest gaps, but lets no cause hide another") {
    RunReport report;
    for (const unsigned cause : {0, 0, 0, 0, 0, 1, 0, 1, 2}) {
        const auto task = static_cast<std::uint32_t>(++report.gaps.count);
        report.gaps.listed.push_back({.task = TaskId{task}, .instructions = 1, .cause = loss_causes.at(cause)});
    }
    const std::regex task_of_gap(R"([^]*?of task (\d))");
    CHECK(std::regex_replace(gap_lines(report), task_of_gap, "$1", std::regex_constants::format_no_copy) == "1269");
}

}  // namespace
}  // namespace tracefab::test
