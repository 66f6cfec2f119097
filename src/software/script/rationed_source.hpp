#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/formats/event_source.hpp"

namespace tracefab::script {

/// Passes on a source's events, but runs out after as many instructions as it is allowed.
class RationedSource final : public ListedEvents {
public:
    explicit RationedSource(EventSource& whole) : whole_(whole) {}

    void allow(std::uint64_t instructions) { left_ = instructions; }
    bool is_used_up() const { return left_ == 0; }

private:
    std::span<const CpuEvent> list_more() override;
    const EventRun::Cycles* cycles_of_list() const override { return cycles_.empty() ? nullptr : cycles_.data(); }
    /// Uses up the ration.
    void take_start_of(Block block);

    EventSource& whole_;
    std::uint64_t left_ = 0;
    std::vector<CpuEvent> events_;
    std::vector<EventRun::Cycles> cycles_;
};

}  // namespace tracefab::script
