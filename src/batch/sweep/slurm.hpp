// A sweep as a Slurm job array, each of whose tasks is a shard.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace tracefab::sweep {

/// Slurm's default MaxArraySize.
inline constexpr std::size_t most_slurm_tasks = 1001;

/// Slurm starts about a task a second, so each should have work for many.
std::size_t default_task_count(std::size_t points);

struct SlurmJob {
    std::vector<std::string> sweep_words;  ///< What follows `tracefab sweep`, less the choice of a shard.
    std::vector<std::string> sbatch_options;
    std::size_t tasks = 1;
    std::size_t cpus_per_task = 1;
    std::filesystem::path folder;  ///< For the script and the tasks' logs.
};

/// Returns the job's ID. Throws InputError if Slurm refuses it.
std::string submit(const SlurmJob& job);
/// Until the job has left the queue. SIGINT or SIGTERM cancels it, and throws Interrupted.
void await_job(const std::string& id);

}  // namespace tracefab::sweep
