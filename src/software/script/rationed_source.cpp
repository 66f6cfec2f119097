#include "software/script/rationed_source.hpp"

#include <utility>

namespace tracefab::script {

std::span<const CpuEvent> RationedSource::list_more() {
    constexpr std::size_t longest_list = 1024;
    events_.clear();
    // It stays within one run of the source, which may say more about a trap only while that is at hand.
    for (const CpuEvent* event = whole_.peek(); event != nullptr && events_.size() < longest_list;
         event = whole_.at_hand().empty() ? nullptr : whole_.peek()) {
        if (const auto* block = std::get_if<Block>(event)) {
            if (block->count > left_) {
                if (const auto allowed = static_cast<std::uint32_t>(std::exchange(left_, 0)); allowed != 0) {
                    events_.emplace_back(Block(*block).split_front(allowed));
                    whole_.pop_instructions(allowed);
                }
                break;
            }
            left_ -= block->count;
        }
        events_.push_back(*event);
        whole_.pop();
    }
    return events_;
}

}  // namespace tracefab::script
