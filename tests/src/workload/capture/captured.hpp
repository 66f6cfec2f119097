// Captures a program and replays the whole recording into memory.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "files/recording/recording.hpp"
#include "support/host.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab::test {

struct Replayed {
    struct KernelEntry {
        Trap trap;
        KernelRequest request;
    };

    std::vector<Address> addresses;
    std::vector<Block> blocks;
    std::vector<KernelEntry> traps;
    std::vector<Mapping> mappings;  ///< The initial ones, then those that traps added.
    bool cut = false;
};

/// Also checks what holds for every recording: each event goes on from the last, and the instruction count is right.
Replayed replay_all(const std::filesystem::path& recording);

struct Captured : Replayed {
    CaptureResult result;
    std::string out;   ///< What the program printed.
    std::string file;  ///< The recording's bytes.
};

/// Fills in the plugin if it is empty. The streams are as for single_step(). Also returns what the program printed.
std::pair<CaptureResult, std::string> capture_quietly(CaptureOptions options,
                                                      const std::filesystem::path& input = "/dev/null");

/// Also fills in the output if it is empty. Replays the first task.
Captured capture_all(CaptureOptions options, const std::filesystem::path& input = "/dev/null");

}  // namespace tracefab::test
