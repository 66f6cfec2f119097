#include "run/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <vector>

#include "files/binary_file.hpp"
#include "files/folders.hpp"
#include "report/summary.hpp"
#include "report/wording.hpp"
#include "run/child_process.hpp"
#include "run/run.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t longest_kept_output = 64 * kibibyte;

class TemporaryFolder {
public:
    TemporaryFolder() {
        std::error_code failure;
        std::string name = std::filesystem::temp_directory_path(failure) / "tracefab-test-XXXXXX";
        require_success(failure, "TMPDIR", "used");
        if (mkdtemp(name.data()) == nullptr) {
            require_success({errno, std::generic_category()}, name, "created");
        }
        path_ = name;
    }
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    std::filesystem::path operator/(const char* name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

/// A program may print without end, so only the last part is kept.
std::string end_of_file(const std::filesystem::path& file) {
    if (!std::filesystem::exists(file)) {
        return "";
    }
    FileReader reader(file);
    reader.seek(reader.size() - std::min(reader.size(), longest_kept_output));
    const std::string mark = reader.position() == 0 ? "" : "...";
    const Bytes bytes = reader.read(reader.remaining());
    return mark + std::string(bytes.begin(), bytes.end());
}

std::string repeating_command(const SuiteEntry& test, const Settings& settings) {
    const std::string config = test.config.string();
    std::string command = "tracefab run " + shell_word(config.starts_with('-') ? "./" + config : config);
    for (const Setting& setting : settings) {
        command += " --set " + shell_word(setting.path + "=" + setting.value.scalar());
    }
    return command;
}

class RunningTest {
public:
    RunningTest(const SuiteEntry& test, const SuiteOptions& options, const Installation& installation,
                const HeldSignals& signals)
        : test_(test),
          options_(options),
          process_([&] { return raw(perform(installation)); }, folder_ / "output", signals) {}

    /// Empty while it runs.
    std::optional<TestResult> result() const {
        const std::optional<ChildProcess::Ending> ending = process_.ending();
        if (!ending) {
            return std::nullopt;
        }
        TestResult result{.test = test_,
                          .reasons = end_of_file(folder_ / "reasons"),
                          .output = end_of_file(folder_ / "output"),
                          .command = repeating_command(test_, options_.settings)};
        if (ending->by_signal) {
            result.reasons =
                fmt::format("the run was ended by signal {} ({})\n", ending->number, strsignal(ending->number));
        } else if (!std::filesystem::exists(folder_ / "reasons")) {
            result.reasons = fmt::format("the run exited with status {} before it had a result\n", ending->number);
        } else {
            result.status = static_cast<TestStatus>(ending->number);
        }
        return result;
    }

private:
    std::string run_for_reasons(const Installation& installation) const {
        RunConfig config = read_run_config(test_.config);
        config.settings.insert(config.settings.end(), options_.settings.begin(), options_.settings.end());
        config.out = options_.out ? *options_.out / test_.name : folder_ / "out";
        const RunReport report = run(config, installation);
        if (report.ending_signal != 0) {
            throw Interrupted(report.ending_signal);
        }
        for (const std::string& warning : report.warnings) {
            std::cerr << "warning: " << printable(warning) << '\n';
        }
        std::cerr << findings_text(report);
        std::string reasons;
        for (const std::string& reason : reasons_to_fail(report)) {
            reasons += reason + "\n";
        }
        return reasons;
    }

    /// Runs in the child.
    TestStatus perform(const Installation& installation) const {
        const auto conclude = [this](TestStatus status, const std::string& reasons) {
            write_whole_file(folder_ / "reasons", bytes_of(reasons));
            return status;
        };
        try {
            const std::string reasons = run_for_reasons(installation);
            return conclude(reasons.empty() ? TestStatus::Passed : TestStatus::Failed, reasons);
        } catch (const InputError& error) {
            return conclude(TestStatus::BadInput, printable(error.what()) + "\n");
        } catch (const std::filesystem::filesystem_error& error) {
            return conclude(TestStatus::BadInput, printable(error.what()) + "\n");
        } catch (const Interrupted&) {
            return conclude(TestStatus::Crashed, "the run was interrupted\n");
        } catch (const std::exception& error) {
            return conclude(TestStatus::Crashed, "internal error: " + printable(error.what()) + "\n");
        }
    }

    const SuiteEntry& test_;
    const SuiteOptions& options_;
    TemporaryFolder folder_;
    ChildProcess process_;  // Last: it starts with the others in place, and ends before its folder goes.
};

}  // namespace

void run_suite(std::span<const SuiteEntry> tests, const SuiteOptions& options, const Installation& installation,
               const std::function<void(const TestResult&)>& on_result) {
    if (options.out) {
        create_folders(*options.out);
    }
    const HeldSignals signals;
    std::map<std::size_t, RunningTest> running;
    std::map<std::size_t, TestResult> ended;
    std::size_t started = 0;
    for (std::size_t reported = 0; reported < tests.size();) {
        for (; started < tests.size() && running.size() < options.jobs; ++started) {
            running.try_emplace(started, tests[started], options, installation, signals);
        }
        if (const std::optional<int> signal = signals.wait(std::chrono::seconds(1))) {
            throw Interrupted(*signal);
        }
        for (const auto& [index, test] : running) {
            if (std::optional<TestResult> result = test.result()) {
                ended.emplace(index, std::move(*result));
            }
        }
        std::erase_if(running, [&ended](const auto& entry) { return ended.contains(entry.first); });
        for (; ended.contains(reported); ++reported) {
            on_result(ended.extract(reported).mapped());
        }
    }
}

}  // namespace tracefab
