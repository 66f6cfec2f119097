#pragma once

#include <filesystem>
#include <string>

#include "files/snapshot_writer.hpp"

namespace tracefab::os {

/// The snapshot of a session: trace as it is delivered, and at the end what decodes it.
struct SnapshotOutput {
    SnapshotOutput(const std::filesystem::path& out, const std::string& sink, TaskId task,
                   SnapshotWriter::Input input = SnapshotWriter::Input::Memory)
        : writer(out / "snapshot", input), description{.buffer_name = sink, .task = task} {}

    SnapshotWriter writer;
    SnapshotDescription description;
};

}  // namespace tracefab::os
