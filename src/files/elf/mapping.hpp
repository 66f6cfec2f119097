#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// One executable mapping of a file into a task's address space.
struct Mapping {
    Address start{};
    std::uint64_t size = 0;         ///< May reach past the end of the file, as a mapping's last page does.
    std::uint64_t file_offset = 0;  ///< Of the byte at `start`.
    std::string path;               ///< As the task knew it.
    std::shared_ptr<const std::vector<std::uint8_t>> file;  ///< The whole file, not only the mapped part.
};

/// Whether they put different code at some address.
inline bool clash(const Mapping& one, const Mapping& other) {
    const bool is_same = one.path == other.path && one.start - other.start == one.file_offset - other.file_offset;
    return !is_same && one.start < other.start + other.size && other.start < one.start + one.size;
}

/// The code of a process between two execs. A later mapping wins.
using CodeMap = std::vector<Mapping>;

}  // namespace tracefab
