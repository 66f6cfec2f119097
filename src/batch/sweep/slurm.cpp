#include "batch/sweep/slurm.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <sstream>

#include "host/child_process.hpp"
#include "host/folders.hpp"
#include "host/replacement.hpp"
#include "host/temporary_file.hpp"
#include "run/run.hpp"
#include "text/names.hpp"
#include "text/shell_words.hpp"

namespace tracefab::sweep {
namespace {

struct Reply {
    bool succeeded = false;
    std::string text;  ///< Both streams.
};

Reply ask_slurm(const std::vector<std::string>& command, const HeldSignals& signals) {
    const TemporaryFile reply;
    const ChildProcess process(
        [&command] {
            // A user's defaults for squeue could hide the job.
            for (const char* filter : {"SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_NAMES", "SQUEUE_PARTITION",
                                       "SQUEUE_QOS", "SQUEUE_STATES", "SQUEUE_USERS"}) {
                unsetenv(filter);
            }
            return execute(command, "; use a machine of the cluster, or --shard");
        },
        {.signals = &signals, .output = reply.descriptor()});
    std::optional<ChildProcess::Ending> ending;
    while (!(ending = process.ending())) {
        if (const std::optional<int> signal = signals.wait(std::chrono::seconds(1))) {
            throw Interrupted(*signal);
        }
    }
    std::string text = reply.text();
    text.erase(text.find_last_not_of('\n') + 1);
    return {ending->is_success(), text};
}

/// No text of the user's goes into a directive or a comment.
std::string job_script(const SlurmJob& job) {
    std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), "sweep"};
    command.insert(command.end(), job.sweep_words.begin(), job.sweep_words.end());
    const std::vector<std::string> enter{"cd", std::filesystem::current_path()};
    return fmt::format("#!/bin/bash\n{} || exit\nexec {} --no-gather --jobs {} --shard \"$SLURM_ARRAY_TASK_ID/{}\"\n",
                       command_line(enter), command_line(command), job.cpus_per_task, job.tasks);
}

/// Slurm expands % in the name, and has no way to say a backslash.
std::string log_pattern(const std::filesystem::path& folder) {
    const std::string pattern = replaced(folder.string(), '%', "%%");
    return pattern.find('\\') == std::string::npos ? pattern + "/%A_%a.log" : "/dev/null";
}

/// The ID has a line of its own among any warnings, and perhaps a cluster's name after it.
std::optional<std::string> job_id_in(const std::string& reply) {
    std::istringstream lines(reply);
    for (std::string line; std::getline(lines, line);) {
        const std::string id = line.substr(0, line.find(';'));
        if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) {
            return id;
        }
    }
    return std::nullopt;
}

void await_empty_queue(const std::string& id, const HeldSignals& signals) {
    using std::chrono::milliseconds;
    constexpr unsigned most_failures = 20;
    constexpr milliseconds longest_pause(30'000);
    unsigned failures = 0;
    // The pauses grow with the wait, to spare a controller that many people share.
    for (milliseconds pause(250);; pause = std::min(pause * 9 / 8, longest_pause)) {
        const Reply reply = ask_slurm({"squeue", "--noheader", "--format=%F", "--jobs=" + id}, signals);
        if (reply.succeeded ? !job_id_in(reply.text) : reply.text.find("Invalid job id") != std::string::npos) {
            return;
        }
        failures = reply.succeeded ? 0 : failures + 1;
        if (failures == most_failures) {
            throw InputError("--slurm", fmt::format("{}; job {} may still run, so use --gather later", reply.text, id));
        }
        const auto until = std::chrono::steady_clock::now() + pause;
        for (milliseconds left = pause; left.count() > 0;
             left = std::chrono::duration_cast<milliseconds>(until - std::chrono::steady_clock::now())) {
            if (const std::optional<int> signal = signals.wait(left)) {
                throw Interrupted(*signal);
            }
        }
    }
}

}  // namespace

std::size_t default_task_count(std::size_t points) {
    constexpr std::size_t points_per_task = 100;
    return std::clamp<std::size_t>((points + points_per_task - 1) / points_per_task, 1, most_slurm_tasks);
}

std::string submit(const SlurmJob& job) {
    const std::filesystem::path folder = std::filesystem::absolute(job.folder);
    create_folders(folder);
    replace_file(folder / "job.sh", bytes_of(job_script(job)), "job.sh");
    std::vector<std::string> command{"sbatch", "--job-name=tracefab", "--output=" + log_pattern(folder),
                                     fmt::format("--cpus-per-task={}", job.cpus_per_task),
                                     fmt::format("--array=0-{}", job.tasks - 1)};
    command.insert(command.end(), job.sbatch_options.begin(), job.sbatch_options.end());
    command.insert(command.end(), {"--parsable", folder / "job.sh"});
    const Reply reply = ask_slurm(command, HeldSignals());
    const std::optional<std::string> id = job_id_in(reply.text);
    if (!reply.succeeded || !id) {
        throw InputError("--slurm", reply.text);
    }
    return *id;
}

void await_job(const std::string& id) {
    const HeldSignals signals;
    try {
        await_empty_queue(id, signals);
    } catch (const Interrupted&) {
        ask_slurm({"scancel", id}, signals);
        throw;
    }
}

}  // namespace tracefab::sweep
