#include "machine/delivery/snapshot_output.hpp"

#include <algorithm>
#include <utility>

#include "files/elf/address_space.hpp"
#include "host/lists.hpp"

namespace tracefab {

const Mapping* KnownMappings::add(const Mapping& mapping) {
    if (!known_.emplace(mapping.start, mapping.size, mapping.file_offset, mapping.path).second) {
        return nullptr;
    }
    all_.push_back(mapping);
    const auto other = std::ranges::find_if(all_, [&mapping](const Mapping& each) { return clash(each, mapping); });
    return other != all_.end() ? &*other : nullptr;
}

SnapshotOutput::SnapshotOutput(const std::filesystem::path& folder, const std::string& sink, TaskId task,
                               std::vector<TraceSource> sources, SnapshotWriter::Input input)
    : description{.buffer_name = sink, .task = task},
      writer_(folder, input),
      streams_(folder.parent_path() / "streams", std::move(sources), input) {}

void SnapshotOutput::write(ByteView piece) {
    writer_.write(piece);
    streams_.write(piece);
}

void SnapshotOutput::end_harvest(const DeliveredBuffer& harvest) {
    writer_.end_harvest({harvest.has_cut_start, harvest.has_cut_end});
    streams_.end_harvest();
}

PlaceShifts SnapshotOutput::finish(const KnownMappings& mappings, const ImageCheck& images) {
    description.mappings = without_clashes(mappings.all(), images.strays());
    lacks_code_ =
        sum_of(description.mappings, &Mapping::size) != sum_of(AddressSpace(mappings.all()).mappings(), &Mapping::size);
    // Joined as they came, the streams would mislead a decoder as much as the snapshot.
    if (writer_.will_rewrite(description)) {
        streams_.start_again();
    }
    PlaceShifts shifts = writer_.finish(description, [this](ByteView frames) { streams_.write(frames); });
    streams_.finish();
    return shifts;
}

}  // namespace tracefab
