#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "files/recording/recording.hpp"
#include "support/host.hpp"

namespace tracefab::test {

/// The recording of a script, read back whole.
struct Generated {
    struct Task : RecordedTask {
        std::vector<CpuEvent> events;
        std::vector<KernelRequest> requests;
    };

    explicit Generated(const std::string& script, std::optional<std::uint64_t> max_instructions = {},
                       const Isa* default_isa = nullptr);

    std::vector<Task> tasks;
    bool cut = false;
    std::string bytes;
};

/// A script with this list of steps as "main".
std::string script_of(const std::string& steps, const std::string& other_programs = "");

}  // namespace tracefab::test
