#include "software/script/rationed_source.hpp"

#include <utility>

namespace tracefab::script {

std::span<const CpuEvent> RationedSource::list_more() {
    constexpr std::size_t longest_list = 1024;
    events_.clear();
    cycles_.clear();
    // It stays within one run of the source, which may say more about a trap only while that is at hand.
    for (const CpuEvent* event = whole_.peek(); event != nullptr && events_.size() < longest_list;
         event = whole_.at_hand().empty() ? nullptr : whole_.peek()) {
        if (whole_.is_timed()) {
            cycles_.push_back(whole_.at_hand().work_of(0));
        }
        if (const auto* block = std::get_if<Block>(event)) {
            if (block->count > left_) {
                take_start_of(*block);
                break;
            }
            left_ -= block->count;
        }
        events_.push_back(*event);
        whole_.pop();
    }
    return events_;
}

void RationedSource::take_start_of(Block block) {
    const auto allowed = static_cast<std::uint32_t>(std::exchange(left_, 0));
    if (allowed == 0) {
        return;
    }
    if (!cycles_.empty()) {
        cycles_.back() = static_cast<EventRun::Cycles>(std::uint64_t{cycles_.back()} * allowed / block.count);
    }
    events_.emplace_back(block.split_front(allowed));
    whole_.pop_instructions(allowed, cycles_.empty() ? 0 : cycles_.back());
}

}  // namespace tracefab::script
