// What the kernel stores as a sample's call chain, and how that compares with the truth.
#pragma once

#include <cstdint>
#include <vector>

#include "machine/records/sample_tally.hpp"
#include "workload/generate/stand_ins.hpp"
#include "workload/task_stacks.hpp"

namespace tracefab::os {

/// The PC and the open calls, innermost first, once `retired` instructions of the routine have run, over and over.
std::vector<Address> chain_in_routine(const Routine& routine, std::uint64_t retired);

/// The user part, of at most `room` entries.
std::vector<Address> user_chain(const StackView& stack, CallChainRule rule, std::size_t room);

/// Counts that part, made by `tally.rule`.
void judge_chain(const std::vector<Address>& chain, const StackView& stack, std::size_t room, bool is_in_kernel,
                 SampleTally& tally);

}  // namespace tracefab::os
