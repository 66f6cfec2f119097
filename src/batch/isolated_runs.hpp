// Runs side by side, each in a process of its own, so that one's crash is only its own.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "batch/test_status.hpp"
#include "run/run.hpp"

namespace tracefab {

struct Conclusion {
    TestStatus status = TestStatus::Crashed;
    std::string text;  ///< Only its last 64 KiB come through. After bad input or a crash, a line on the cause.
};

/// Runs in the child. It may make the folder `scratch`, which is removed afterwards.
using IsolatedWork = std::function<Conclusion(std::size_t index, const std::filesystem::path& scratch)>;
/// `output` is the end of what the child printed.
using OnConclusion = std::function<void(std::size_t index, const Conclusion&, const std::string& output)>;

/// Starts `count` pieces of work in order, `jobs` at a time, and reports each as it ends. Throws Interrupted, which
/// leaves no process or temporary folder behind.
void run_isolated(std::size_t count, std::size_t jobs, const IsolatedWork& work, const OnConclusion& on_conclusion);

/// Refuses, or warns of, what a config asks and a run among many cannot give. `missing_flag` is the one that would keep
/// the run's files, or empty if they are kept.
void fit_for_batch(RunConfig& config, std::string_view verb, std::string_view missing_flag);

/// As run(), but throws Interrupted if a signal cut the run short.
RunReport run_to_the_end(const RunConfig& config, const Installation& installation);

}  // namespace tracefab
