// Many configs, run side by side as tests.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "batch/suite/find_configs.hpp"
#include "batch/test_status.hpp"
#include "catalogue/installation.hpp"
#include "config/settings.hpp"
#include "run/guest_options.hpp"

namespace tracefab {

struct TestResult {
    SuiteEntry test;
    TestStatus status = TestStatus::Crashed;
    std::string reasons;  ///< A line for each. For a test that passed: its warnings and its timing table.
    std::string output;   ///< What the program printed, the warnings and the summary.
    std::string command;  ///< Repeats the run.
};

struct SuiteOptions {
    Settings settings;
    /// Each test's results are kept in a subfolder, if this is given.
    std::optional<std::filesystem::path> out;
    std::size_t jobs = 1;
    bool skips_guests = false;
    OptionValues guest_options;            ///< Laid over each guest.
    std::vector<std::string> guest_words;  ///< The same as flags. If there are any, only guests run.
};

/// Runs each test in a process of its own, and calls `on_result` in the order of `tests`. Throws Interrupted, which
/// leaves no process or temporary folder behind.
void run_suite(std::span<const SuiteEntry> tests, const SuiteOptions& options, const Installation& installation,
               const std::function<void(const TestResult&)>& on_result);

}  // namespace tracefab
