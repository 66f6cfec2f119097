// A function that runs an exact number of instructions, whichever way its branches go.
//
// Its code is written twice, as two lanes, and a branch that has a choice only chooses the lane to go on in. So all
// paths have the same length and the same mix of branches. A long function is a loop, and then a tail for the rest.
// Some plain instructions build and pop frame records, in every function but the innermost callee.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "workload/generate/code_builder.hpp"

namespace tracefab {

struct ComputeShape {
    static constexpr double least_density = 0.01;
    static constexpr double most_indirect_share = 0.9;
    static constexpr std::uint64_t most_depth = 64;

    std::string function = "compute";
    std::uint64_t instructions = 0;  ///< From its first to its return, with those of its callees.
    double branch_density = 0.15;    ///< Branches per instruction.
    double indirect_share = 0.05;    ///< Indirect jumps and calls per branch.
    std::uint64_t call_depth = 0;

    auto key() const { return std::tuple(function, instructions, branch_density, indirect_share, call_depth); }
};

/// Writes the function at `entry`, and its callees.
void write_compute_function(CodeBuilder& code, const ComputeShape& shape, Label entry);

/// The arrival at the function's loop exit on which a walk must take it.
std::uint64_t loop_rounds(const ComputeShape& shape);

}  // namespace tracefab
