#include "batch/suite/suite.hpp"

#include <iostream>
#include <map>

#include "batch/isolated_runs.hpp"
#include "host/folders.hpp"
#include "report/failure.hpp"
#include "report/text/summary.hpp"
#include "text/shell_words.hpp"
#include "text/table.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

std::string repeating_command(const SuiteEntry& test, const Settings& settings, const std::string& program) {
    const std::string config = test.config.string();
    std::string command = shell_word(program) + " run " + shell_word(config.starts_with('-') ? "./" + config : config);
    for (const Setting& setting : settings) {
        command += " --set " + shell_word(setting.path + "=" + setting.value.scalar());
    }
    return command;
}

Conclusion perform_as_test(const SuiteEntry& test, const SuiteOptions& options, const Installation& installation,
                           const std::filesystem::path& scratch) {
    RunConfig config = read_run_config(test.config);
    config.settings.insert(config.settings.end(), options.settings.begin(), options.settings.end());
    config.out = options.out ? *options.out / test.name : scratch;
    const RunReport report = run_to_the_end(config, installation);
    for (const std::string& warning : report.warnings) {
        std::cerr << "warning: " << printable(warning) << '\n';
    }
    std::cerr << findings_text(report);
    const std::string reasons = lines_text(reasons_to_fail(report));
    return {reasons.empty() ? TestStatus::Passed : TestStatus::Failed, reasons};
}

}  // namespace

void run_suite(std::span<const SuiteEntry> tests, const SuiteOptions& options, const Installation& installation,
               const std::function<void(const TestResult&)>& on_result) {
    if (options.out) {
        create_folders(*options.out);
    }
    std::map<std::size_t, TestResult> ended;
    std::size_t reported = 0;
    run_isolated(
        tests.size(), options.jobs,
        [&](std::size_t index, const std::filesystem::path& scratch) {
            return perform_as_test(tests[index], options, installation, scratch);
        },
        [&](std::size_t index, const Conclusion& conclusion, const std::string& output) {
            ended[index] = {.test = tests[index],
                            .status = conclusion.status,
                            .reasons = conclusion.text,
                            .output = output,
                            .command = repeating_command(tests[index], options.settings, installation.program)};
            for (; ended.contains(reported); ++reported) {
                on_result(ended.extract(reported).mapped());
            }
        });
}

}  // namespace tracefab
