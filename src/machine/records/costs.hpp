// What tracing takes of the CPUs' time, and of the disk.
#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// All the times that software did one kind of thing.
struct Tally {
    std::uint64_t count = 0;
    Time time;
    std::uint64_t bytes = 0;

    void add(Time length, std::uint64_t size = 0) { *this += {1, length, size}; }
    Tally& operator+=(const Tally& other) {
        return *this = {count + other.count, time + other.time, bytes + other.bytes};
    }
};

struct Costs {
    Tally register_accesses;
    Tally cross_calls;
    Tally copies;        ///< From a sink's buffer in memory to a ring.
    Tally copies_saved;  ///< Those that tracing straight into the ring made needless.
    Tally signals;       ///< That led to a snapshot.
    Tally polls;
    Tally file_writes;
    Tally samples;
    std::uint64_t missed_signals = 0;  ///< They came during a snapshot.
};

/// The size of a file over time. A long history is thinned evenly.
class FileGrowth {
public:
    struct Point {
        Time time;
        std::uint64_t bytes = 0;
    };

    void note(Time time, std::uint64_t bytes);
    /// The last is the latest.
    const std::vector<Point>& points() const { return points_; }
    std::uint64_t size() const { return points_.empty() ? 0 : points_.back().bytes; }

private:
    std::vector<Point> points_;
    std::uint64_t noted_ = 0;
    std::uint64_t stride_ = 1;
};

}  // namespace tracefab
