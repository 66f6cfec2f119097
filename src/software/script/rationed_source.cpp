#include "software/script/rationed_source.hpp"

namespace tracefab::script {

std::span<CpuEvent> RationedSource::refill() {
    events_.clear();
    // It stays within one batch of the source, which may say more about a trap only while that is at hand.
    for (CpuEvent* event = whole_.peek(); event != nullptr;
         event = whole_.at_hand().empty() ? nullptr : whole_.peek()) {
        if (auto* block = std::get_if<Block>(event)) {
            if (block->count > left_) {
                if (left_ != 0) {
                    events_.emplace_back(block->split_front(static_cast<std::uint32_t>(left_)));
                }
                left_ = 0;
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
