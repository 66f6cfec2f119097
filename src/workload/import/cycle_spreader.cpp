#include "workload/import/cycle_spreader.hpp"

#include <stdexcept>
#include <utility>

namespace tracefab::imports {

void CycleSpreader::write_to(TaskWriter& task) {
    lose_count();
    task_ = &task;
}

void CycleSpreader::add(const Trap& trap) {
    waiting_.empty() ? task_->add(trap, {}) : hold(trap);
}

void CycleSpreader::hold(const CpuEvent& event) {
    waiting_.push_back(event);
    if (const auto* block = std::get_if<Block>(&event)) {
        instructions_ += block->count;
    }
    if (waiting_.size() == most_waiting) {
        lose_count();
        expects_count_ = false;
    }
}

void CycleSpreader::count(std::uint64_t cycles) {
    expects_count_ = true;
    if (instructions_ == 0) {
        owed_ += cycles;
    } else {
        release(cycles);
    }
}

void CycleSpreader::release(std::optional<std::uint64_t> cycles) {
    std::uint64_t retired = 0;
    std::uint64_t spent = 0;
    for (const CpuEvent& event : waiting_) {
        const auto* block = std::get_if<Block>(&event);
        if (block == nullptr) {
            task_->add(std::get<Trap>(event), {});
        } else if (!cycles) {
            task_->add(*block);
        } else {
            retired += block->count;
            const auto due = static_cast<std::uint64_t>(WideUnsigned{*cycles} * retired / instructions_);
            const std::uint64_t own = due - std::exchange(spent, due) + std::exchange(owed_, 0);
            if (own >= RecordedChunk::untimed) {
                throw std::length_error("more than 4,294,967,294 cycles pass between two branches, which is the limit");
            }
            task_->add(*block, static_cast<EventRun::Cycles>(own));
        }
    }
    waiting_.clear();
    instructions_ = owed_ = 0;
}

}  // namespace tracefab::imports
