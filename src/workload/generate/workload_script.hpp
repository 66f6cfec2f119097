// A workload script, as read from JSON. See docs/reference/workload-scripts.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "config/place.hpp"
#include "files/recording/recording.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/isa/isa.hpp"
#include "workload/generate/compute_function.hpp"

namespace tracefab::workload {

/// Also the distance between programs that ask for no base.
inline constexpr std::uint64_t most_code_bytes = 64 * mebibyte;

struct Step;
using Steps = std::vector<Step>;

struct Compute {
    ComputeShape shape;
    std::uint64_t seed = 1;
    std::optional<Thousandths> ipc;  ///< In place of the CPU's.
};
struct Print {
    std::uint32_t bytes = 0;
};
struct Sleep {
    Time length{};
};
struct Pin {
    std::vector<CpuId> cpus;
};
struct Wait {
    static constexpr std::uint64_t all = 0;

    std::uint64_t count = all;
};
struct Start {
    bool thread = false;
    Steps steps;
};
struct Repeat {
    std::uint64_t count = 0;
    Steps steps;
};
/// Only ever the last step of a process's first thread.
struct Exec {
    std::size_t program = 0;
};

struct Step {
    std::variant<Compute, Print, StmWrite, Sleep, Pin, Wait, Start, Repeat, Exec> action;
    Place place;
};

struct Program {
    std::string name;
    Address base{};
    Steps steps;
};

struct Script {
    const Isa* isa = nullptr;
    std::vector<Program> programs;  ///< "main" is the first.

    bool has_messages() const;
    /// Of all its steps that have one.
    std::optional<Thousandths> highest_ipc() const;
};

/// `default_isa` is for a script that names none. Throws InputError.
Script read_script(const std::filesystem::path& path, const Isa& default_isa);

}  // namespace tracefab::workload
