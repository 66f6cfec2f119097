// The code of a script's programs. generate.cpp walks through it, step for step.
#pragma once

#include <vector>

#include "workload/generate/code_builder.hpp"
#include "workload/generate/workload_script.hpp"

namespace tracefab::workload {

/// The number of the system call that a step makes. Not for Compute or Repeat.
std::uint32_t system_call_of(const Step& step);
std::uint32_t exit_system_call(bool thread);

/// One for each program, whose entry is its base. Throws InputError if there is too much code.
std::vector<Code> write_programs(const Script& script);

}  // namespace tracefab::workload
