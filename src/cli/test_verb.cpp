#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <sstream>

#include "batch/suite/suite.hpp"
#include "cli/common_flags.hpp"
#include "cli/junit_file.hpp"
#include "cli/program.hpp"
#include "cli/standard_output.hpp"
#include "cli/verb.hpp"
#include "host/binary_file.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 5> test_flags{{
    junit_flag,
    {"jobs", "N", "How many run at a time (default: one for each core)", 'j'},
    {"out", "DIR", "Keep each config's results in DIR/NAME"},
    {"set", "PATH=VALUE", "Change a parameter in every config", 0, true},
    {"no-guests", "", "Skip the configs that boot a guest"},
}};

SuiteOptions suite_options(const Arguments& arguments) {
    const std::size_t jobs = job_count(arguments);
    const auto parse = [](const Json& setting) { return parse_setting(setting.string()); };
    if (arguments.has("no-guests")) {
        arguments.refuse(names_of(guest_flags, &Flag::name), "it is for guests, which --no-guests skips");
    }
    return {.settings = list_of(arguments.values("set"), parse),
            .out = arguments.text("out"),
            .jobs = jobs,
            .skips_guests = arguments.has("no-guests"),
            .guest_options = option_values(arguments),
            .guest_words = guest_words(arguments)};
}

void print_skip(const std::filesystem::path& file, const std::string& reason) {
    std::cout << "skip   " << printable(file.string()) << ": " << reason << std::endl;
}

std::vector<SuiteEntry> tests_to_run(const Arguments& arguments) {
    JunitFile::check_name(arguments.value("junit"));
    if (arguments.operands().empty()) {
        throw InputError("test", "name configs or folders of them, such as configs/");
    }
    FoundConfigs found = find_configs(arguments.operands());
    for (const std::filesystem::path& file : found.skipped) {
        print_skip(file, "not a config");
    }
    if (found.tests.empty()) {
        throw InputError(fmt::to_string(fmt::join(arguments.operands(), ", ")),
                         R"(there is no config here; a config is a .json file with a "platform")");
    }
    return std::move(found.tests);
}

void print_indented(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        std::cout << "       " << printable(line) << '\n';
    }
}

void print_result(const TestResult& result) {
    if (result.status == TestStatus::Skipped) {
        print_skip(result.test.config, result.reasons);
        return;
    }
    const std::array labels{good_news("pass"), bad_news("FAIL"), bad_news("ERROR"), bad_news("ERROR")};
    std::cout << with_colour(labelled(labels.at(raw(result.status)), printable(result.test.config.string()), 7));
    if (result.status == TestStatus::Passed) {
        print_indented(result.reasons);
    } else {
        // The summary has some of the reasons already.
        std::string text = result.output + (result.output.empty() || result.output.ends_with('\n') ? "" : "\n");
        std::istringstream reasons(result.reasons);
        for (std::string reason; std::getline(reasons, reason);) {
            if (result.output.find(reason + "\n") == std::string::npos) {
                text += labelled(result.status == TestStatus::Failed ? "FAILED" : "Error", reason);
            }
        }
        print_indented(text + "Repeat it  " + result.command);
    }
    std::cout.flush();
}

ExitStatus perform_test(const Arguments& arguments) {
    // If a reader such as head leaves early, the tests still end and clear up.
    std::signal(SIGPIPE, SIG_IGN);
    const SuiteOptions options = suite_options(arguments);
    const std::vector<SuiteEntry> tests = tests_to_run(arguments);
    JunitFile junit(arguments.text("junit"));

    std::vector<TestResult> results;
    run_suite(tests, options, this_program(), [&](const TestResult& result) {
        print_result(result);
        results.push_back(result);
    });
    junit.write(results);
    const auto count = [&](TestStatus status) -> std::size_t {
        return std::ranges::count(results, status, &TestResult::status);
    };
    const std::size_t skips = count(TestStatus::Skipped);
    std::cout << fmt::format("{}: {} passed, {} failed, {}{}\n", counted(results.size(), "config"),
                             count(TestStatus::Passed), count(TestStatus::Failed),
                             counted(count(TestStatus::BadInput) + count(TestStatus::Crashed), "error"),
                             skips == 0 ? "" : fmt::format(", {} skipped", skips));
    if (skips == results.size()) {
        throw InputError("test", "every config was skipped, so nothing was tested");
    }
    if (count(TestStatus::BadInput) != 0) {
        return ExitStatus::BadInput;
    }
    return count(TestStatus::Passed) + skips == results.size() ? ExitStatus::Success : ExitStatus::Failure;
}

}  // namespace

Verb test_verb() {
    static const std::vector<Flag> flags = with_guest_flags(test_flags);
    return {.name = "test",
            .purpose = "Run configs side by side, and check what each expects",
            .usage = "tracefab test CONFIG|DIR... [--junit FILE] [OPTION]...",
            .example = "tracefab test configs/ --junit results.xml",
            .flags = flags,
            .perform = perform_test};
}

}  // namespace tracefab::cli
