#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "files/snapshot/stream_writer.hpp"
#include "files/snapshot/writer.hpp"
#include "machine/delivery/session_files.hpp"
#include "workload/image_check.hpp"

namespace tracefab {

/// The distinct mappings of any number of tasks.
class KnownMappings {
public:
    /// Returns one that has other code at some of its addresses, if it is new and there is one.
    const Mapping* add(const Mapping& mapping);
    const std::vector<Mapping>& all() const { return all_; }

private:
    std::set<std::tuple<Address, std::uint64_t, std::uint64_t, std::string>> known_;
    std::vector<Mapping> all_;
};

/// The snapshot and the streams of a session: trace as it is delivered, and at the end what decodes it.
class SnapshotOutput {
public:
    /// `sources` are all that may trace. The streams go beside `folder`.
    SnapshotOutput(const std::filesystem::path& folder, const std::string& sink, TaskId task,
                   std::vector<TraceSource> sources, SnapshotWriter::Input input);

    void write(ByteView piece);
    void end_harvest(const DeliveredBuffer& harvest);
    PlaceShifts finish(const KnownMappings& mappings, const ImageCheck& images);
    /// Once it has finished: whether it has left out code, since other code has run at the same address.
    bool lacks_code() const { return lacks_code_; }

    SnapshotDescription description;

private:
    SnapshotWriter writer_;
    StreamWriter streams_;
    bool lacks_code_ = false;
};

}  // namespace tracefab
