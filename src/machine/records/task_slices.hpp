// Which task had which CPU, and when.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

struct TaskSlice {
    enum class Kind : std::uint8_t { Workload, Daemon, Several };

    Time start;
    Time end;
    CpuId cpu{};
    TaskId task{};
    std::uint32_t name = 0;  ///< An index into the log's names.
    Kind kind = Kind::Workload;
};

/// It stays small however long the run, by joining neighbours once there are too many.
class TaskSlices {
public:
    std::size_t most = 20'000;

    void begin(CpuId cpu, TaskId task, const std::string& name, TaskSlice::Kind kind, Time now);
    /// Does nothing if the CPU is idle.
    void end(CpuId cpu, Time now);
    void end_all(Time now);

    /// Those of each CPU are in order of time.
    const std::vector<TaskSlice>& all() const { return slices_; }
    std::string name_of(const TaskSlice& slice) const;
    /// Slices that lie within this much time may have been joined.
    Time grain() const { return grain_; }

private:
    void add(const TaskSlice& slice);

    std::vector<TaskSlice> slices_;
    std::map<CpuId, TaskSlice> running_;
    std::map<CpuId, std::size_t> latest_;
    std::vector<std::string> names_;
    std::map<std::string, std::uint32_t> name_indexes_;
    Time grain_;
};

}  // namespace tracefab
