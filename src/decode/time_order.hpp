#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "decode/trace_visitor.hpp"
#include "files/binary_file.hpp"

namespace tracefab::decode {

/// Merges the instructions of several CPUs by their timestamps, so that a task's are in order across migrations.
///
/// The last buffer of a file may hold the earliest trace, so from the first timestamp on everything waits in a
/// temporary file until `finish`. Trace without timestamps passes straight through.
class TimeOrder {
public:
    using Consumer = std::function<void(const InstructionRange&)>;

    explicit TimeOrder(Consumer consumer) : consumer_(std::move(consumer)) {}

    void add(const InstructionRange& range);
    void set_time(CpuId cpu, std::uint64_t timestamp) { lanes_[cpu].timestamp = timestamp; }
    void finish();

private:
    struct Entry {
        std::uint64_t timestamp = 0;
        InstructionRange range;
    };
    struct Lane {
        std::uint64_t timestamp = 0;
        std::deque<long> saved;  ///< Where its full blocks lie in the file.
        std::vector<Entry> newest;
        std::vector<Entry> oldest;
        std::size_t next = 0;  ///< In `oldest`.
    };

    void save(Lane& lane);
    /// Null at the lane's end.
    const Entry* front(Lane& lane);

    Consumer consumer_;
    std::map<CpuId, Lane> lanes_;
    std::unique_ptr<std::FILE, FileCloser> file_;
};

}  // namespace tracefab::decode
