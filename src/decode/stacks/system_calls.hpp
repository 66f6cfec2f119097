// What the code says about system calls, of which trace shows little or nothing.
#pragma once

#include <optional>

#include "workload/stacks/call_stack.hpp"

namespace tracefab::decode {

/// None if no image holds it.
std::optional<Instruction> classified_at(Address address, const TaskCode& code);

/// Whether a task that has got to `address` must trap, since a system call is there that does not retire.
bool traps_at(Address address, const TaskCode& code);

/// Whether the code just before the trap sets the number of `clone`, as a C library's does.
bool is_clone(const Trap& trap, const TaskCode& code);

}  // namespace tracefab::decode
