#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "tracefab/base/bus/axi.hpp"

namespace tracefab {

/// A whole AXI transaction.
struct AxiBurst {
    bool is_write = false;
    Address address{};
    std::uint32_t beats = 0;
    std::uint32_t beat_size = 0;
    AxiResponse response = AxiResponse::Okay;
    StoreWitness* witness = nullptr;
    std::array<std::uint8_t, std::size_t{AxiTransfer::widest} * AxiTransfer::longest_burst> data{};

    std::span<std::uint8_t> bytes() { return std::span(data).first(std::size_t{beats} * beat_size); }
};

/// The burst that an address begins. Throws std::logic_error if AXI allows none such.
AxiBurst burst_for(const AxiTransfer& address, bool is_write);

/// The target side of AXI for something that deals in whole bursts. It takes an address and a beat on every edge, and
/// answers reads in order and writes in order, a beat on each edge.
class AxiResponder {
public:
    /// `serve` gets each write with its last beat, and each read with its address.
    AxiResponder(const char* name, Clocked& owner, AxiTarget::Peek peek, std::function<void(AxiBurst&)> serve)
        : port(name, owner, std::move(peek)), serve_(std::move(serve)) {}

    AxiTarget port;

    /// Call it once the burst has been carried out. The answer is sent from `cycle` on.
    void respond(const AxiBurst& burst, Cycle cycle);
    /// The owner calls this from its tick, and gets the next edge that needs one.
    Cycle tick(Cycle cycle);
    void list_waits(std::vector<Wait>& waits, Cycle cycle, Time now) const;

private:
    struct WriteReply {
        Cycle from;
        AxiResponse response;
    };
    struct ReadReply {
        Cycle from;
        AxiBurst burst;
    };

    void take_write();
    void send_replies(Cycle cycle);

    std::function<void(AxiBurst&)> serve_;
    std::optional<AxiBurst> write_;
    std::uint32_t beats_received_ = 0;
    std::deque<WriteReply> write_replies_;
    std::deque<ReadReply> read_replies_;
    std::uint32_t beats_sent_ = 0;
};

}  // namespace tracefab
