#include "software/guest/verdict/dropped_harvests.hpp"

#include <algorithm>
#include <set>

namespace tracefab::guest {
namespace {

/// The harvests of which it has bytes or a record.
std::set<std::size_t> harvests_in(const KeptFile& file) {
    std::set<std::size_t> all(file.turned_away.begin(), file.turned_away.end());
    const auto add = [&all](const std::optional<std::size_t>& harvest) {
        if (harvest) {
            all.insert(*harvest);
        }
    };
    for (const KeptBuffer& buffer : file.buffers) {
        add(buffer.harvest);
        std::ranges::for_each(buffer.pieces, add, &Piece::harvest);
    }
    std::ranges::for_each(file.unlisted, add, &Piece::harvest);
    return all;
}

/// Those of its tasks, amid their recording. Another session, whose file is gone, may have made the others.
std::vector<std::size_t> dropped_from(const KeptFile& file, const std::set<std::size_t>& kept, const SinkWatch& watch) {
    const decode::PerfContents& perf = *file.perf;
    // These records have no bytes by which to know their harvests.
    const auto excuses = [](const decode::PerfContents::Buffer& each) {
        return each.aux.overwrite || each.aux.size == 0;
    };
    if (perf.has_lost_records() || std::ranges::any_of(perf.buffers(), excuses)) {
        return {};
    }
    const std::set<std::size_t> own = harvests_in(file);
    std::set<std::size_t> sinks;
    std::size_t first = SIZE_MAX;  // The first harvest that came after the recording had begun.
    for (const std::size_t number : own) {
        sinks.insert(watch.harvests[number].sink);
        first = std::min(first, watch.harvests[number].first_since_enable.value_or(number));
    }
    // A recording has one sink, or the TRBE of each CPU.
    const bool has_trbes = !own.empty() && watch.harvests[*own.begin()].is_bare;
    std::vector<std::size_t> dropped;
    for (std::size_t number = 0; number < watch.harvests.size(); ++number) {
        const Harvest& harvest = watch.harvests[number];
        const bool has_begun = perf.has_start_of(harvest.task) || first <= number;
        const bool goes_on = perf.has_exit_of(harvest.task) || (!own.empty() && *own.rbegin() > number);
        const bool is_its_sink = sinks.empty() || sinks.contains(harvest.sink) || (has_trbes && harvest.is_bare);
        if (harvest.level != 0 && !kept.contains(number) && perf.code().knows(harvest.task) && has_begun && goes_on &&
            is_its_sink) {
            dropped.push_back(number);
        }
    }
    return dropped;
}

}  // namespace

void find_dropped_harvests(KeptFiles& files, const SinkWatch& watch) {
    std::set<std::size_t> kept;
    for (const KeptFile& file : files) {
        kept.merge(harvests_in(file));
    }
    for (KeptFile& file : files) {
        if (file.perf) {
            file.dropped = dropped_from(file, kept, watch);
        }
    }
}

}  // namespace tracefab::guest
