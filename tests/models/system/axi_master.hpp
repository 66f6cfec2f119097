#pragma once

#include <deque>
#include <vector>

#include "models/links/link_bench.hpp"
#include "tracefab/base/bus/axi.hpp"

namespace tracefab::test {

/// Sends queued bursts of 8-byte beats as soon as it may, and logs the replies that it takes.
class AxiMaster final : public Component {
public:
    AxiMaster(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AxiInitiator axi{"axi", *this};
    Cycle refuses_until;
    std::vector<Cycle> replied_at;
    std::vector<AxiResponse> responses;
    std::vector<std::uint8_t> first_bytes;  ///< Of each beat that was read.

    /// The first byte of each beat counts up from 1.
    void write(Address address, std::uint8_t beats) {
        queues_[raw(AxiChannel::WriteAddress)].push_back({.address = address, .beats = beats, .beat_size = 8});
        for (std::uint8_t beat = 1; beat <= beats; ++beat) {
            queues_[raw(AxiChannel::WriteData)].push_back({.beat_size = 8, .data = {beat}, .last = beat == beats});
        }
    }
    void read(Address address, std::uint8_t beats) {
        queues_[raw(AxiChannel::ReadAddress)].push_back({.address = address, .beats = beats, .beat_size = 8});
    }

private:
    Cycle tick(Cycle cycle) override {
        for (const AxiChannel channel : {AxiChannel::WriteAddress, AxiChannel::WriteData, AxiChannel::ReadAddress}) {
            if (auto& queue = queues_[raw(channel)]; !queue.empty() && axi.can_send(channel)) {
                axi.send(channel, queue.front());
                queue.pop_front();
            }
        }
        for (const AxiChannel channel : {AxiChannel::WriteResponse, AxiChannel::ReadData}) {
            if (const AxiTransfer* reply = axi.front(channel); reply != nullptr && cycle >= refuses_until) {
                replied_at.push_back(cycle);
                responses.push_back(reply->response);
                if (channel == AxiChannel::ReadData) {
                    first_bytes.push_back(reply->data[0]);
                }
                axi.pop(channel);
            }
        }
        return cycle + one_cycle;
    }

    std::array<std::deque<AxiTransfer>, 5> queues_;
};

}  // namespace tracefab::test
