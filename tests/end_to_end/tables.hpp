// Reads out/tables.csv by the manuals' bit layouts, with none of the simulator's code.
#pragma once

#include <cstdint>
#include <vector>

#include "end_to_end/tool.hpp"

namespace tracefab::test {

/// The data pages that the run's first buffer maps, in order. The test fails unless the table is well formed, maps
/// just the buffer's size, and uses no page twice.
std::vector<std::uint64_t> checked_table_pages(const Workspace& work);

}  // namespace tracefab::test
