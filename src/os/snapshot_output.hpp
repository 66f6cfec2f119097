#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <tuple>

#include "files/snapshot_writer.hpp"

namespace tracefab::os {

/// Whether they put different code at some address.
inline bool clash(const Mapping& one, const Mapping& other) {
    const bool is_same = one.path == other.path && one.start - other.start == one.file_offset - other.file_offset;
    return !is_same && one.start < other.start + other.size && other.start < one.start + one.size;
}

/// The snapshot of a session: trace as it is delivered, and at the end what decodes it.
struct SnapshotOutput {
    SnapshotOutput(const std::filesystem::path& folder, const std::string& sink, TaskId task,
                   SnapshotWriter::Input input = SnapshotWriter::Input::Memory)
        : writer(folder, input), description{.buffer_name = sink, .task = task} {}

    /// A mapping that many tasks have is listed once.
    void add(const Mapping& mapping) {
        if (known_.emplace(mapping.start, mapping.size, mapping.file_offset, mapping.path).second) {
            description.mappings.push_back(mapping);
        }
    }

    SnapshotWriter writer;
    SnapshotDescription description;

private:
    std::set<std::tuple<Address, std::uint64_t, std::uint64_t, std::string>> known_;
};

}  // namespace tracefab::os
