#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <type_traits>
#include <utility>
#include <vector>

#include "host/temporary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::decode {

/// Merges the events of several CPUs by their timestamps, so that a task's are in order across migrations.
///
/// The last buffer of a file may hold the earliest trace, so from the first timestamp on everything waits in a
/// temporary file until `finish`. Trace without timestamps passes straight through.
template <class Event>
class TimeOrder {
public:
    static_assert(std::is_trivially_copyable_v<Event>);
    using Consumer = std::function<void(const Event&)>;

    explicit TimeOrder(Consumer consumer) : consumer_(std::move(consumer)) {}

    void add(CpuId cpu, const Event& event);
    void set_time(CpuId cpu, std::uint64_t timestamp) { lanes_[cpu].timestamp = timestamp; }
    void finish();

private:
    static constexpr std::size_t entries_in_block = 2048;

    struct Entry {
        std::uint64_t timestamp = 0;
        Event event;
    };
    struct Lane {
        std::uint64_t timestamp = 0;
        std::deque<off_t> saved;  ///< Where its full blocks lie in the file.
        std::vector<Entry> newest;
        std::vector<Entry> oldest;
        std::size_t next = 0;  ///< In `oldest`.
    };

    /// Null at the lane's end.
    const Entry* front(Lane& lane);

    Consumer consumer_;
    std::map<CpuId, Lane> lanes_;
    std::optional<TemporaryFile> file_;  ///< Made when the first block is full.
};

template <class Event>
void TimeOrder<Event>::add(CpuId cpu, const Event& event) {
    if (lanes_.empty()) {
        consumer_(event);
        return;
    }
    Lane& lane = lanes_[cpu];
    lane.newest.push_back({lane.timestamp, event});
    if (lane.newest.size() == entries_in_block) {
        if (!file_) {
            file_.emplace(TemporaryFile::Kind::OnDisk);
        }
        lane.saved.push_back(file_->append(std::as_bytes(std::span(lane.newest))));
        lane.newest.clear();
    }
}

template <class Event>
auto TimeOrder<Event>::front(Lane& lane) -> const Entry* {
    if (lane.next == lane.oldest.size()) {
        lane.next = 0;
        if (lane.saved.empty()) {
            lane.oldest = std::exchange(lane.newest, {});
        } else {
            lane.oldest.resize(entries_in_block);
            file_->read(lane.saved.front(), std::as_writable_bytes(std::span(lane.oldest)));
            lane.saved.pop_front();
        }
    }
    return lane.oldest.empty() ? nullptr : &lane.oldest[lane.next];
}

template <class Event>
void TimeOrder<Event>::finish() {
    std::set<std::pair<std::uint64_t, CpuId>> fronts;
    const auto enlist = [&](CpuId cpu) {
        if (const Entry* entry = front(lanes_.at(cpu))) {
            fronts.emplace(entry->timestamp, cpu);
        }
    };
    for (const auto& [cpu, lane] : lanes_) {
        enlist(cpu);
    }
    while (!fronts.empty()) {
        const auto [timestamp, cpu] = fronts.extract(fronts.begin()).value();
        Lane& lane = lanes_.at(cpu);
        for (const Entry* entry = front(lane); entry != nullptr && entry->timestamp == timestamp; entry = front(lane)) {
            consumer_(entry->event);
            ++lane.next;
        }
        enlist(cpu);
    }
}

}  // namespace tracefab::decode
