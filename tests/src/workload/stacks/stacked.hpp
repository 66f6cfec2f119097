// A recording with its stacks, and names for the addresses in them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "files/elf/symbols.hpp"
#include "files/recording/recording.hpp"
#include "support/host.hpp"
#include "workload/task_stacks.hpp"

namespace tracefab::test {

class Stacked {
public:
    using Names = std::vector<std::string>;

    /// As a moment's `traps_left`: just before the next instruction.
    static constexpr std::uint64_t past_traps = UINT64_MAX;

    /// Captures the command.
    explicit Stacked(const std::vector<std::string>& command);
    /// Generates the script.
    Stacked(const std::string& script, const Isa& isa);

    std::filesystem::path path() const { return folder_ / "run.tfr"; }
    const std::shared_ptr<RecordingReader>& recording() const { return recording_; }
    const StackView& at(const TaskMoment& moment) { return stacks_.at(moment); }
    /// Each moment at which a task has entered the kernel to print, task by task.
    const std::vector<TaskMoment>& prints() const { return prints_; }

    std::string function_at(Address address) { return symbols_.function_at(mappings_, address); }
    /// Of the functions that the addresses return into, up to and with the first `main`.
    Names functions_of(const std::vector<Address>& return_addresses);

private:
    void read_traps();

    ScratchDir folder_;
    std::shared_ptr<RecordingReader> recording_;
    TaskStacks stacks_{recording_};
    std::vector<Mapping> mappings_;  ///< Of all tasks, which must not disagree.
    std::vector<TaskMoment> prints_;
    Symbols symbols_;
};

}  // namespace tracefab::test
