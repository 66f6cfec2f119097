#include "software/guest/verdict/kept_files.hpp"

#include <algorithm>
#include <map>

#include "files/perf/reader.hpp"
#include "host/lists.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

/// The parts of what the tool copied that lie in no buffer.
std::vector<Extent> unlisted_in(const decode::PerfContents& perf) {
    std::vector<Extent> listed = list_of(perf.buffers(), &decode::PerfContents::Buffer::bytes);
    std::erase_if(listed, [](const Extent& each) { return each.size == 0; });
    std::ranges::sort(listed, {}, &Extent::position);
    std::vector<Extent> rest;
    auto next = listed.begin();
    for (const Extent& copy : perf.copies()) {
        const std::uint64_t end = copy.position + copy.size;
        std::uint64_t from = copy.position;
        for (; next != listed.end() && next->position < end; ++next) {
            if (next->position > from) {
                rest.push_back({from, next->position - from});
            }
            from = std::max(from, next->position + next->size);
        }
        if (from < end) {
            rest.push_back({from, end - from});
        }
    }
    return rest;
}

void add_unlisted(KeptFile& kept, FileWindow& file, Extent bytes, FrameMatcher& matcher) {
    std::ranges::copy_if(matcher.match(file, bytes), std::back_inserter(kept.unlisted),
                         [](const Piece& piece) { return piece.kind == Piece::Kind::Trace; });
}

KeptFile unreadable(const fs::path& name, const fs::path& folder, const InputError& error) {
    // It names the folder in which the results are being made.
    std::string cause = error.what();
    cause.erase(0, cause.starts_with(folder.native()) ? folder.native().size() + 1 : 0);
    return {.name = name,
            .path = folder / name,
            .why_unreadable = cause,
            .is_damaged = dynamic_cast<const perf::Unsupported*>(&error) == nullptr};
}

/// The next harvest that was meant for the same ring.
std::optional<std::size_t> successor_of(std::size_t number, perf::Layout layout, const SinkWatch& watch) {
    const Harvest& last = watch.harvests[number];
    const std::vector<std::size_t>& all = watch.sinks[last.sink].harvests;
    const auto next = std::find_if(std::ranges::upper_bound(all, number), all.end(), [&](std::size_t each) {
        const Harvest& harvest = watch.harvests[each];
        return harvest.frames.bytes() != 0 &&
               (layout == perf::Layout::PerCpu ? harvest.record.cpu == last.record.cpu : harvest.task == last.task);
    });
    return next != all.end() ? std::optional(*next) : std::nullopt;
}

KeptFile match_recording(const fs::path& name, const fs::path& folder, const SinkWatch& watch, FrameMatcher& matcher) {
    const bool has_kcore = name.filename() == "data" && fs::is_directory(folder / name.parent_path() / "kcore_dir");
    KeptFile kept{has_kcore && name.has_parent_path() ? name.parent_path() : name, folder / name};
    kept.perf = std::make_unique<decode::PerfContents>(folder / kept.name, folder / "symfs");
    FileWindow file(kept.path);
    const perf::Layout layout = kept.perf->event().layout;
    std::map<std::uint32_t, std::optional<std::size_t>> latest;  // The harvest of each ring's last record.
    for (const decode::PerfContents::Buffer& buffer : kept.perf->buffers()) {
        const perf::Aux& aux = buffer.aux;
        std::optional<std::size_t>& harvest = latest[perf::ring_of(layout, aux.origin.tid, aux.origin.cpu)];
        if (aux.size == 0) {
            harvest = harvest ? successor_of(*harvest, layout, watch) : std::nullopt;
            if (harvest) {
                kept.turned_away.push_back(*harvest);
            }
        } else if (buffer.bytes.size == 0) {
            harvest = matcher.claim_for(aux, {});
        } else {
            kept.buffers.push_back({buffer.bytes, aux, matcher.match(file, buffer.bytes, &aux)});
            harvest = kept.buffers.back().harvest = matcher.claim_for(aux, kept.buffers.back().pieces);
        }
    }
    for (const Extent& bytes : unlisted_in(*kept.perf)) {
        add_unlisted(kept, file, bytes, matcher);
    }
    return kept;
}

/// A faulty driver may have begun it with anything, and then only its size gives it away.
bool is_dump(FileWindow& file, FrameMatcher& matcher) {
    constexpr std::uint64_t least_telling_size = 16 * frame_size;
    const std::vector<Piece> pieces = matcher.match(file, {0, std::min(file.size(), 64 * kibibyte)});
    const Piece* first = first_where(pieces, [](const Piece& each) { return each.kind != Piece::Kind::Barrier; });
    return (first != nullptr && first->kind == Piece::Kind::Trace) ||
           (file.size() >= least_telling_size && matcher.has_unclaimed(file.size()));
}

std::size_t first_harvest_of(const KeptFile& file) {
    for (const KeptBuffer& buffer : file.buffers) {
        if (const Piece* piece =
                first_where(buffer.pieces, [](const Piece& each) { return each.harvest.has_value(); })) {
            return *piece->harvest;
        }
    }
    return SIZE_MAX;
}

}  // namespace

KeptFiles find_kept_files(std::span<const fs::path> names, const fs::path& folder, SinkWatch& watch) {
    KeptFiles kept;
    KeptFiles unread;
    FrameMatcher matcher(watch);
    std::vector<fs::path> others;
    for (const fs::path& name : names) {
        if (!perf::is_perf_data(folder / name)) {
            others.push_back(name);
            continue;
        }
        try {
            kept.push_back(match_recording(name, folder, watch, matcher));
        } catch (const perf::NoTrace&) {
            continue;
        } catch (const InputError& error) {
            unread.push_back(unreadable(name, folder, error));
        }
    }
    for (const fs::path& name : others) {
        if (FileWindow file(folder / name); is_dump(file, matcher)) {
            const Extent all{0, file.size()};
            KeptFile& dump = kept.emplace_back(KeptFile{name, folder / name});
            dump.buffers.push_back({all, std::nullopt, matcher.match(file, all)});
            matcher.claim(dump.buffers.back().pieces);
        }
    }
    for (KeptFile& each : unread) {
        FileWindow file(each.path);
        for (const Piece& piece : matcher.match(file, {0, file.size()})) {
            if (piece.kind == Piece::Kind::Trace) {
                each.buffers.push_back({{piece.position, piece.end() - piece.position}, std::nullopt, {piece}});
            }
        }
        if (each.is_damaged || !each.buffers.empty()) {
            kept.push_back(std::move(each));
        }
    }
    // An event that fails to start leaves the same empty record, and no harvest.
    for (KeptFile& each : kept) {
        std::erase_if(each.turned_away, [&matcher](std::size_t harvest) { return !matcher.is_unclaimed(harvest); });
    }
    std::ranges::stable_sort(kept, {}, first_harvest_of);
    return kept;
}

}  // namespace tracefab::guest
