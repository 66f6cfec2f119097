// What each task of a workload ran, and what the decoders make of it.
#pragma once

#include <map>
#include <set>

#include "end_to_end/tool.hpp"

namespace tracefab::test {

using ByTask = std::map<std::int64_t, Addresses>;

/// What each task of a recording runs. With `cpus`, only while it has pinned itself to one of them.
ByTask recorded_by_task(const std::filesystem::path& recording, const std::set<unsigned>& cpus = {});

/// Writes script.json, with these steps as its main program, and its recording script.tfr.
void write_script(const Workspace& work, const std::string& steps, const std::string& other_programs = "",
                  const std::string& isa = "aarch64");

/// The user code that each decoder finds in a session's folder.
ByTask user_code_by_perf(const std::filesystem::path& folder);
ByTask user_code_by_decode(const Workspace& work, const std::string& folder = "out");

/// Empty if each task of `expected` is the same in `actual`.
std::string task_difference(ByTask actual, const ByTask& expected);

}  // namespace tracefab::test
