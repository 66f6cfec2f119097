// Replays all tasks of a recording as files/recording.hpp says that a kernel must.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "files/recording/recording.hpp"

namespace tracefab::test {

struct ReplayedTask {
    RecordedTask description;
    std::vector<Address> addresses{};
    std::vector<Trap> traps{};
    std::vector<KernelRequest> requests{};
    std::size_t instructions_before_exec = 0;
    bool has_started = false;
    bool has_ended = false;
    bool has_no_more_events = false;
};

struct ReplayedTree {
    std::vector<ReplayedTask> tasks;
    std::size_t blocks_that_contradict_the_images = 0;

    /// How many traps of all tasks printed so many bytes.
    std::size_t prints_of(std::uint32_t bytes) const;
};

enum class Favoured : std::uint8_t { Oldest, Youngest };
using Obstacle = std::function<bool(const KernelRequest&)>;

/// Runs the favoured task that can run, a trap at a time, until none can. No task enters a trap that is an obstacle.
ReplayedTree replay_tree(const std::filesystem::path& recording, Favoured favoured, const Obstacle& is_obstacle = {});

/// Checks what holds for every recording, under both schedules.
ReplayedTree replay_sound_tree(const std::filesystem::path& recording);

/// The instruction that a decoder would find at `address`.
std::optional<Instruction> instruction_at(const std::vector<Mapping>& mappings, Address address);
bool agrees_with_images(const Block& block, const std::vector<Mapping>& mappings);

}  // namespace tracefab::test
