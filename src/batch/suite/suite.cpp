#include "batch/suite/suite.hpp"

#include <iostream>
#include <map>

#include "batch/isolated_runs.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"
#include "report/failure.hpp"
#include "report/sections/timing.hpp"
#include "report/text/summary.hpp"
#include "text/shell_words.hpp"
#include "text/table.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

std::string repeating_command(const SuiteEntry& test, const SuiteOptions& options, const std::string& program) {
    const std::string config = test.config.string();
    std::string command = shell_word(program) + " run " + shell_word(config.starts_with('-') ? "./" + config : config);
    for (const Setting& setting : options.settings) {
        command += " --set " + shell_word(setting.path + "=" + setting.value.scalar());
    }
    return options.guest_words.empty() ? command : command + " " + command_line(options.guest_words);
}

/// Empty if the test is to run. A config that the user named is never skipped for want of a Linux.
std::string why_to_skip(const SuiteEntry& test, const RunConfig& config, const SuiteOptions& options) {
    if (!config.guest) {
        return options.guest_words.empty() ? "" : "it boots no guest";
    }
    if (options.skips_guests) {
        return "it boots a guest";
    }
    const guest::Release& release = config.guest->supplies.release;
    const bool is_ready =
        config.guest->selftests ? std::filesystem::exists(release.tools_folder()) : release.is_prepared();
    return test.is_from_folder && !is_ready ? "its guest needs `" + release.prepare_command() + "`" : "";
}

Conclusion perform_as_test(const SuiteEntry& test, const SuiteOptions& options, const Installation& installation,
                           const std::filesystem::path& scratch) {
    RunConfig config = read_run_config(test.config);
    if (config.guest && options.guest_options) {
        read_guest_options(options.guest_options, {}, *config.guest);
    }
    if (const std::string why = why_to_skip(test, config, options); !why.empty()) {
        return {TestStatus::Skipped, why};
    }
    fit_for_batch(config, "test", options.out ? "" : "--out");
    config.settings.insert(config.settings.end(), options.settings.begin(), options.settings.end());
    config.out = options.out ? *options.out / test.name : scratch;
    const RunReport report = run_to_the_end(config, installation);
    const std::string warnings =
        lines_text(list_of(report.warnings, [](const std::string& each) { return "warning: " + printable(each); }));
    const std::string timing = config.timing ? timing_table(report.records) : "";
    std::cerr << warnings << findings_text(report) << timing;
    const std::string reasons = lines_text(reasons_to_fail(report));
    return reasons.empty() ? Conclusion{TestStatus::Passed, warnings + timing}
                           : Conclusion{TestStatus::Failed, reasons};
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
                            .command = repeating_command(tests[index], options, installation.program)};
            for (; ended.contains(reported); ++reported) {
                on_result(ended.extract(reported).mapped());
            }
        });
}

}  // namespace tracefab
