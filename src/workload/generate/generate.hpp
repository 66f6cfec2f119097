// Recordings made from workload scripts, with no program and no QEMU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tracefab/base/parameters.hpp"

namespace tracefab {

struct Isa;

/// Whether the file is meant as a script and not as a recording. It may still be a bad one.
bool is_workload_script(const std::filesystem::path& path);

/// A recording that would be longer than `max_instructions`, over all its tasks, is cut there.
/// `default_isa` is for a script that names none; null stands for the first of known_isas().
/// Each `seed` sends the branches other ways through the same code. Throws InputError.
/// The cut is for a time at the IPC `ipc_of_bound`, and so comes later if the script has faster steps.
void generate_recording(const std::filesystem::path& script, const std::filesystem::path& output,
                        std::optional<std::uint64_t> max_instructions, const Isa* default_isa = nullptr,
                        std::uint32_t seed = 0, Thousandths ipc_of_bound = Thousandths{1000});

}  // namespace tracefab
