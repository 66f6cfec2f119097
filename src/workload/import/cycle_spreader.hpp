#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "files/recording/writer.hpp"

namespace tracefab::imports {

/// Writes a CPU's events. It holds them until a count of cycles comes, which it shares among their instructions.
class CycleSpreader {
public:
    /// If no count has come within so many events, they get no times.
    static constexpr std::size_t most_waiting = 65'536;

    /// What is waiting goes to the old task, without times.
    void write_to(TaskWriter& task);

    void add(const Block& block) {
        if (!expects_count_) {
            task_->add(block);
        } else {
            hold(block);
        }
    }
    void add(const Trap& trap);
    /// The same as add() and count().
    void add(const Block& block, std::uint64_t cycles) {
        if (waiting_.empty() && owed_ == 0 && cycles < RecordedChunk::untimed) {
            task_->add(block, static_cast<EventRun::Cycles>(cycles));
        } else {
            hold(block);
            count(cycles);
        }
    }
    /// The cycles from the last count to the end of the latest block. Throws std::length_error if one block takes more
    /// than a recording can hold.
    void count(std::uint64_t cycles);
    /// The time since the last count is unknown.
    void lose_count() { release(std::nullopt); }

private:
    void hold(const CpuEvent& event);
    void release(std::optional<std::uint64_t> cycles);

    TaskWriter* task_ = nullptr;
    std::vector<CpuEvent> waiting_;
    std::uint64_t instructions_ = 0;  ///< Of those.
    std::uint64_t owed_ = 0;          ///< Cycles in which nothing retired.
    bool expects_count_ = true;
};

}  // namespace tracefab::imports
