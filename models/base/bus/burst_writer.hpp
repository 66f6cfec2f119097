#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <vector>

#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab {

/// The write channels of a sink's AXI port. It sends one burst at a time, and several may await their response.
class BurstWriter {
public:
    static constexpr std::uint32_t largest_burst = AxiTransfer::longest_burst * AxiTransfer::widest;

    struct Burst final : StoreWitness {
        /// Moves the names into memory, once.
        void stored() override;
        void moved_to(Address physical) override { destination = physical; }

        Shadow* shadow = nullptr;
        const char* sink = nullptr;
        Address address{};
        Address destination{};
        std::uint32_t bytes = 0;
        FrameNames names;  ///< Of the frames whose last byte it writes.
        Loss overwritten = Loss::Wrap;
        bool disowned = false;
    };

    /// A burst that has had its response.
    struct Outcome {
        Address address{};
        std::uint32_t bytes = 0;
        bool succeeded = false;
        bool disowned = false;
    };

    /// What became of the address and the beat that were offered on an edge.
    struct Offer {
        bool any_went = false;
        bool any_waits = false;
    };

    BurstWriter(Component& owner, AxiInitiator& axi, std::uint32_t beat_size, unsigned most_outstanding)
        : owner_(owner), axi_(axi), beat_size_(beat_size), most_outstanding_(most_outstanding) {}

    void follow_names_in(Shadow& memory) { shadow_ = &memory; }

    bool idle() const { return bursts_.empty(); }
    /// Of the oldest burst that has had no response.
    Address oldest_address() const { return bursts_.front().address; }
    bool owes_address() const { return owes_address_; }
    std::uint32_t unsent_bytes() const { return unsent_; }
    bool is_sending() const { return owes_address_ || unsent_ != 0; }
    /// Whether it has something to send for which the bus will not wake its owner.
    bool needs_tick() const {
        return (unsent_ != 0 && !axi_.waiting(AxiChannel::WriteData)) ||
               (owes_address_ && !axi_.waiting(AxiChannel::WriteAddress));
    }
    bool can_start() const { return !is_sending() && bursts_.size() < most_outstanding_; }

    /// Copies whole beats, and returns the place for their names. What they replace is lost to `overwritten`.
    FrameNames& start(Address address, std::span<const std::uint8_t> data, Loss overwritten);
    Offer send() {
        const bool sends_address = owes_address_ && axi_.can_send(AxiChannel::WriteAddress);
        const bool sends_data = unsent_ != 0 && axi_.can_send(AxiChannel::WriteData);
        const Offer offer{sends_address || sends_data, owes_address_ != sends_address || (unsent_ != 0) != sends_data};
        if (sends_address) {
            send_address();
        }
        if (sends_data) {
            AxiTransfer beat{.beat_size = beat_size_, .last = unsent_ == beat_size_};
            std::memcpy(beat.data.data(), &data_[largest_burst - unsent_], AxiTransfer::widest);
            unsent_ -= beat_size_;
            axi_.send(AxiChannel::WriteData, beat);
        }
        return offer;
    }
    bool has_response() const { return axi_.front(AxiChannel::WriteResponse) != nullptr; }
    /// The bytes of a burst that failed are lost.
    Outcome take_response();
    /// Marks the bursts that have started. AXI has no way to take them back.
    void disown_all();

    void list_held(std::vector<ByteRange>& held) const;

private:
    void send_address();

    Component& owner_;
    AxiInitiator& axi_;
    std::uint32_t beat_size_;
    unsigned most_outstanding_;
    Shadow* shadow_ = nullptr;
    std::deque<Burst> bursts_;  ///< Started and not yet answered.
    FrameNames spare_names_;    ///< Empty, but with the room of the last burst's.

    bool owes_address_ = false;
    std::uint32_t unsent_ = 0;
    /// The newest burst's data ends at `largest_burst`. The spare bytes let a beat be copied whole.
    std::array<std::uint8_t, largest_burst + AxiTransfer::widest> data_{};
};

}  // namespace tracefab
