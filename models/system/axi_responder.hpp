#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "tracefab/base/bus/axi.hpp"
#include "tracefab/formats/row_queue.hpp"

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

    /// Makes it the burst that an address begins. Throws std::logic_error if AXI allows none such.
    void begin(const AxiTransfer& request, bool writes);
    std::span<std::uint8_t> bytes() { return std::span(data).first(std::size_t{beats} * beat_size); }
};

/// The target side of AXI for something that deals in whole bursts. It takes an address and a beat on every edge, and
/// answers reads in order and writes in order, a beat on each edge.
class AxiResponder {
public:
    /// `serve` gets each write with its last beat, and each read with its address, and the edge of that.
    AxiResponder(const char* name, Clocked& owner, AxiTarget::Peek peek, std::function<void(AxiBurst&, Cycle)> serve)
        : port(name, owner, std::move(peek)), serve_(std::move(serve)) {}

    AxiTarget port;

    /// Call it once the burst has been carried out. The answer is sent from `cycle` on.
    void respond(const AxiBurst& burst, Cycle cycle);
    /// The owner calls this from its tick, and gets the next edge that needs one.
    Cycle tick(Cycle cycle);
    /// Takes and answers writes on these edges.
    void write(Cycle first, Cycle last);
    Cycle next_edge() const;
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

    void take_writes(Cycle first, Cycle last);
    void send_read_reply();

    std::function<void(AxiBurst&, Cycle)> serve_;
    AxiBurst write_;
    bool is_writing_ = false;
    std::size_t beats_received_ = 0;
    Cycle takes_from_;  ///< The first edge for the next write's address, or for the next beat of this one.
    Cycle answers_from_;
    RowQueue<WriteReply> write_replies_;
    std::deque<ReadReply> read_replies_;
    std::uint32_t beats_sent_ = 0;
};

}  // namespace tracefab
