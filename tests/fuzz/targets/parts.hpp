// One input that stands for several files, sections or flags.
#pragma once

#include "fuzz/targets/target.hpp"

namespace tracefab::fuzz {

/// At least `fewest`; those that the input lacks are empty.
Texts split_parts(std::string_view input, std::size_t fewest = 1);
std::string join_parts(const Texts& parts);

}  // namespace tracefab::fuzz
