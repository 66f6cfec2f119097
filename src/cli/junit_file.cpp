#include "cli/junit_file.hpp"

#include <array>

#include "batch/suite/junit.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"

namespace tracefab::cli {
namespace {

TestResult as_test(const guest::SelftestCase& each) {
    // In the order of SelftestCase::Result.
    static constexpr std::array statuses{TestStatus::Passed, TestStatus::Failed, TestStatus::Skipped};
    TestResult result{
        {.config = each.script, .name = each.name}, statuses.at(raw(each.result)), each.message, each.output};
    for (const std::string& line : each.verdict) {
        result.reasons += '\n' + line;
    }
    return result;
}

}  // namespace

void JunitFile::check_name(const std::optional<Json>& name) {
    // As in "--junit configs/*.json", which would overwrite the first config.
    if (name && lower_case(name->string()).ends_with(".json")) {
        throw name->error(in_quotes(name->string()) +
                          " would be overwritten with XML; name a file such as results.xml");
    }
}

JunitFile::JunitFile(const std::optional<std::filesystem::path>& path) {
    if (path && path->has_parent_path()) {
        create_folders(path->parent_path());
    }
    if (path) {
        file_.emplace(*path);
    }
}

void JunitFile::write(std::span<const TestResult> results) {
    if (file_) {
        file_->write(junit_xml(results));
        file_->close();
    }
}

void JunitFile::write(std::span<const guest::SelftestCase> cases) {
    write(list_of(cases, as_test));
}

}  // namespace tracefab::cli
