#include "batch/isolated_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "host/binary_file.hpp"
#include "host/child_process.hpp"
#include "host/temporary_folder.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t longest_kept_output = 64 * kibibyte;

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

class IsolatedRun {
public:
    IsolatedRun(const IsolatedWork& work, std::size_t index, const HeldSignals& signals)
        : process_([&] { return raw(perform(work, index)); }, folder_ / "output", signals) {}

    /// Empty while it runs.
    std::optional<Conclusion> conclusion() const {
        const std::optional<ChildProcess::Ending> ending = process_.ending();
        if (!ending) {
            return std::nullopt;
        }
        if (ending->by_signal) {
            return Conclusion{.text = fmt::format("the run was ended by signal {} ({})\n", ending->number,
                                                  strsignal(ending->number))};
        }
        if (!std::filesystem::exists(folder_ / "conclusion")) {
            return Conclusion{
                .text = fmt::format("the run exited with status {} before it had a result\n", ending->number)};
        }
        return Conclusion{static_cast<TestStatus>(ending->number), end_of_file(folder_ / "conclusion")};
    }

    std::string output() const { return end_of_file(folder_ / "output"); }

private:
    /// Runs in the child.
    TestStatus perform(const IsolatedWork& work, std::size_t index) const {
        const auto conclude = [this](const Conclusion& conclusion) {
            write_whole_file(folder_ / "conclusion", bytes_of(conclusion.text));
            return conclusion.status;
        };
        try {
            return conclude(work(index, folder_ / "out"));
        } catch (const InputError& error) {
            return conclude({TestStatus::BadInput, printable(error.what()) + "\n"});
        } catch (const std::filesystem::filesystem_error& error) {
            return conclude({TestStatus::BadInput, printable(error.what()) + "\n"});
        } catch (const Interrupted&) {
            return conclude({TestStatus::Crashed, "the run was interrupted\n"});
        } catch (const std::exception& error) {
            return conclude({TestStatus::Crashed, "internal error: " + printable(error.what()) + "\n"});
        }
    }

    TemporaryFolder folder_;
    ChildProcess process_;  // Last: it starts with its folder in place, and ends before that goes.
};

}  // namespace

void run_isolated(std::size_t count, std::size_t jobs, const IsolatedWork& work, const OnConclusion& on_conclusion) {
    const HeldSignals signals;
    std::map<std::size_t, IsolatedRun> running;
    for (std::size_t started = 0; started < count || !running.empty();) {
        for (; started < count && running.size() < jobs; ++started) {
            running.try_emplace(started, work, started, signals);
        }
        if (const std::optional<int> signal = signals.wait(std::chrono::seconds(1))) {
            throw Interrupted(*signal);
        }
        for (auto entry = running.begin(); entry != running.end();) {
            const std::optional<Conclusion> conclusion = entry->second.conclusion();
            if (conclusion) {
                on_conclusion(entry->first, *conclusion, entry->second.output());
            }
            entry = conclusion ? running.erase(entry) : std::next(entry);
        }
    }
}

void fit_for_batch(RunConfig& config, std::string_view verb, std::string_view missing_flag) {
    if (config.guest && config.guest->gdb_port) {
        throw InputError(std::string(verb),
                         R"(the config's "gdb" would wait for a debugger; remove it, or use `tracefab linux`)");
    }
    if (config.guest && config.guest->junit) {
        config.warnings.push_back(fmt::format(R"(the config's "junit" has no effect under `{}`)", verb));
    }
    config.warn_of_keys({"out"}, fmt::format("`{}` takes its folder from --out", verb));
    if (!missing_flag.empty()) {
        config.warn_of_keys({"reg_log", "waves", "waves_window", "timeline", "truth"},
                            fmt::format("no file is kept without {}", missing_flag));
    }
}

RunReport run_to_the_end(const RunConfig& config, const Installation& installation) {
    RunReport report = run(config, installation);
    if (report.ending_signal != 0) {
        throw Interrupted(report.ending_signal);
    }
    return report;
}

}  // namespace tracefab
