#include "batch/suite/junit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/xml_text.hpp"

namespace tracefab {
namespace {

std::string testcase_xml(const TestResult& result) {
    std::string xml = fmt::format("    <testcase classname=\"tracefab\" name=\"{}\" file=\"{}\">\n",
                                  xml_attribute(result.test.name), xml_attribute(result.test.config.string()));
    if (result.status == TestStatus::Skipped) {
        xml += fmt::format("      <skipped message=\"{}\"/>\n", xml_attribute(result.reasons));
    } else if (result.status != TestStatus::Passed) {
        xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                           result.status == TestStatus::Failed ? "failure" : "error",
                           xml_attribute(result.reasons.substr(0, result.reasons.find('\n'))),
                           xml_text(result.reasons + result.command));
    }
    if (!result.output.empty()) {
        xml += fmt::format("      <system-out>{}</system-out>\n", xml_text(result.output));
    }
    return xml + "    </testcase>\n";
}

}  // namespace

std::string junit_xml(std::span<const TestResult> results) {
    const auto passes = std::ranges::count(results, TestStatus::Passed, &TestResult::status);
    const auto failures = std::ranges::count(results, TestStatus::Failed, &TestResult::status);
    const auto skips = std::ranges::count(results, TestStatus::Skipped, &TestResult::status);
    const std::string totals = fmt::format(R"(name="tracefab" tests="{}" failures="{}" errors="{}"{})", results.size(),
                                           failures, std::ssize(results) - passes - failures - skips,
                                           skips == 0 ? "" : fmt::format(R"( skipped="{}")", skips));
    std::string xml =
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", totals);
    for (const TestResult& result : results) {
        xml += testcase_xml(result);
    }
    return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tracefab
