// Tells an instruction that the core lacks from one that no core has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/input_error.hpp"
#include "workload/capture/qemu_finder.hpp"
#include "workload/capture/warnings.hpp"

namespace tracefab {

struct NewerInstruction {
    std::string story;  ///< Which it is, and where.
    const ArchitectureLevel* lacked_by;
    const ArchitectureLevel* had_by;  ///< The first level that has it. Null if it is newer than them all.
};

/// Has QEMU try the instruction alone, at `level` and then at each later one.
std::optional<NewerInstruction> find_if_newer(const SuspectInstruction& suspect, const Qemu& qemu, const Isa& isa,
                                              const ArchitectureLevel& level);

class NewerInstructionError : public InputError {
public:
    /// `cores` leads up to the level that lacks it, as in "the CPUs have".
    /// `way_to_level` is used if some level has it.
    NewerInstructionError(const std::string& program, NewerInstruction found, const std::string& cores,
                          const std::string& way_to_level);

    NewerInstruction instruction;
};

}  // namespace tracefab
