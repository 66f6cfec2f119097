// A link with a small FIFO. It has no registers, and so no driver.
#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include "tracefab/links/request_relay.hpp"
#include "tracefab/simulator.hpp"

namespace own {

using namespace tracefab;

struct FifoLinkParams {
    unsigned depth = 8;
    unsigned width = 32;

    static ParameterTable<FifoLinkParams> table() {
        static constexpr std::array entries{
            parameter<FifoLinkParams, &FifoLinkParams::depth>(
                {.name = "depth", .min = 1, .max = 1024, .meaning = "Beats that it holds"}),
            parameter<FifoLinkParams, &FifoLinkParams::width>(atb_width("width", "Width of the input and the output")),
        };
        return entries;
    }
};

class FifoLink final : public Component {
public:
    FifoLink(const sc_core::sc_module_name& name, const FifoLinkParams& params, ClockDomain& clock)
        : Component(name, clock, Sway::Fabric), params_(params) {}

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    void list_held(std::vector<ByteRange>& held) const override {
        for (const Beat& beat : beats_) {
            held.push_back(beat.names);
        }
    }
    void list_counters(std::vector<Counter>& counters) const override {
        counters.push_back({"peak_beats", peak_beats_, "Most beats in the FIFO"});
    }
    std::optional<BufferFill> fill() const override {
        const std::uint64_t beat_size = params_.width / 8;
        return BufferFill{beats_.size() * beat_size, params_.depth * beat_size};
    }

private:
    Cycle tick(Cycle cycle) override {
        relay_.pass_requests();
        if (!beats_.empty() && out.can_send()) {
            out.send(beats_.front());
            beats_.pop_front();
            owed_to_flush_ -= owed_to_flush_ != 0 ? 1 : 0;
        }
        if (const Beat* beat = in.front(); beat != nullptr && has_room()) {
            beats_.push_back(*beat);
            in.pop();
            peak_beats_ = std::max<std::uint64_t>(peak_beats_, beats_.size());
        }
        advance_flush();
        const bool has_work = (!beats_.empty() && !out.waiting()) || (!in.empty() && has_room());
        return has_work ? cycle + one_cycle : asleep;
    }

    /// A flush waits only for the beats that came before it, since a busy FIFO may never be empty.
    void advance_flush() {
        if (!is_draining_ && relay_.input_flushed()) {
            is_draining_ = true;
            owed_to_flush_ = beats_.size();
        }
        if (is_draining_ && owed_to_flush_ == 0) {
            is_draining_ = false;
            relay_.acknowledge_flush();
        }
    }

    bool has_room() const { return beats_.size() < params_.depth; }

    FifoLinkParams params_;
    RequestRelay relay_{in, out};
    std::deque<Beat> beats_;
    bool is_draining_ = false;
    std::size_t owed_to_flush_ = 0;
    std::uint64_t peak_beats_ = 0;
};

inline constexpr ComponentType fifo_link{.name = "own_fifo",
                                         .meaning = "Holds a few beats",
                                         .role = Role::Link,
                                         .model = model<FifoLink, FifoLinkParams>,
                                         .inputs = atb_in,
                                         .outputs = atb_out};

}  // namespace own
