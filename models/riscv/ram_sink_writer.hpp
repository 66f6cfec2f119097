#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/ledger/shadow.hpp"
#include "tracefab/riscv/link_fifo.hpp"

namespace tracefab {

/// Moves the names of a FIFO's oldest `count` bytes, which are whole units, to `names`, and removes the bytes.
void pop_units(LinkFifo& fifo, std::uint32_t count, FrameNames& names);

/// The RAM sink's AXI write channels. It sends one burst at a time, and several may await their response.
class RvBurstWriter {
public:
    static constexpr std::uint32_t largest_burst = AxiTransfer::longest_burst * Beat::widest;

    struct Burst final : StoreWitness {
        /// Moves the names into memory, once.
        void stored() override;
        void moved_to(Address physical) override { destination = physical; }

        Shadow* shadow = nullptr;
        Address address{};
        Address destination{};
        std::uint32_t bytes = 0;
        FrameNames names;
        Loss overwritten = Loss::Wrap;
        bool disowned = false;
    };

    RvBurstWriter(AxiInitiator& axi, std::uint32_t beat_size, unsigned most_outstanding)
        : axi_(axi), beat_size_(beat_size), most_outstanding_(most_outstanding) {}

    void follow_names_in(Shadow& memory) { shadow_ = &memory; }

    bool idle() const { return bursts_.empty(); }
    bool is_sending() const { return address_unsent_ || sent_ != size_; }
    bool can_start() const { return !is_sending() && bursts_.size() < most_outstanding_; }
    /// Takes the oldest bytes of `fifo`. What they replace in memory is lost to `overwritten`.
    void start(Address address, std::uint32_t bytes, LinkFifo& fifo, Loss overwritten);
    /// Offers the address and the next beat. Returns whether either went.
    bool send();
    /// If a response waits, calls `finish(burst, succeeded)` and returns true. A failed burst still has its names.
    template <class Finish>
    bool take_response(Finish&& finish) {
        const AxiTransfer* reply = axi_.front(AxiChannel::WriteResponse);
        if (reply == nullptr) {
            return false;
        }
        const bool succeeded = reply->response == AxiResponse::Okay;
        if (succeeded) {
            bursts_.front().stored();
        }
        finish(bursts_.front(), succeeded);
        bursts_.pop_front();
        axi_.pop(AxiChannel::WriteResponse);
        return true;
    }
    /// Marks the bursts that have started. AXI has no way to take them back.
    void disown_all();

    /// Why the oldest burst has not ended, if that is up to the bus.
    std::optional<Cause> holdup() const;
    void list_held(std::vector<ByteRange>& held) const;

private:
    AxiInitiator& axi_;
    std::uint32_t beat_size_;
    unsigned most_outstanding_;
    Shadow* shadow_ = nullptr;
    std::deque<Burst> bursts_;  ///< Started and not yet answered.

    /// The newest burst's data, with spare bytes so that a beat can be copied whole.
    std::array<std::uint8_t, largest_burst + AxiTransfer::widest> data_{};
    std::uint32_t size_ = 0;
    std::uint32_t sent_ = 0;
    bool address_unsent_ = false;
};

}  // namespace tracefab
