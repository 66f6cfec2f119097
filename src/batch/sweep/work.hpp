#pragma once

#include <cstddef>

#include "batch/sweep/collect.hpp"

namespace tracefab::sweep {

/// Runs what the shard lacks on this machine, `jobs` points at a time, and enters each in the journal as it ends.
/// Returns how many ran. Throws Interrupted.
std::size_t work(const Plan& plan, Shard shard, std::size_t jobs, const Inputs& inputs, Folder& folder,
                 const Installation& installation);

}  // namespace tracefab::sweep
