#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "files/snapshot_writer.hpp"
#include "files/stream_writer.hpp"

namespace tracefab::os {

/// Whether they put different code at some address.
inline bool clash(const Mapping& one, const Mapping& other) {
    const bool is_same = one.path == other.path && one.start - other.start == one.file_offset - other.file_offset;
    return !is_same && one.start < other.start + other.size && other.start < one.start + one.size;
}

/// Tells new mappings from those that many tasks have.
class KnownMappings {
public:
    bool is_new(const Mapping& mapping) {
        return known_.emplace(mapping.start, mapping.size, mapping.file_offset, mapping.path).second;
    }

private:
    std::set<std::tuple<Address, std::uint64_t, std::uint64_t, std::string>> known_;
};

/// The snapshot and the streams of a session: trace as it is delivered, and at the end what decodes it.
struct SnapshotOutput {
    /// `sources` are all that may trace. The streams go beside `folder`.
    SnapshotOutput(const std::filesystem::path& folder, const std::string& sink, TaskId task,
                   std::vector<TraceSource> sources, SnapshotWriter::Input input)
        : description{.buffer_name = sink, .task = task},
          writer_(folder, input),
          streams_(folder.parent_path() / "streams", std::move(sources), input) {}

    void write(ByteView piece) {
        writer_.write(piece);
        streams_.write(piece);
    }
    void end_harvest() {
        writer_.end_harvest();
        streams_.end_harvest();
    }
    void finish() {
        writer_.finish(description);
        streams_.finish();
    }

    /// A mapping that many tasks have is listed once.
    void add(const Mapping& mapping) {
        if (known_.is_new(mapping)) {
            description.mappings.push_back(mapping);
        }
    }

    SnapshotDescription description;

private:
    SnapshotWriter writer_;
    StreamWriter streams_;
    KnownMappings known_;
};

}  // namespace tracefab::os
