#pragma once

#include <array>
#include <cstdint>
#include <cstring>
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
        bool has_frames = true;  ///< If not, its names are those of its own bytes.
        /// The spare bytes let a beat be copied whole.
        std::array<std::uint8_t, largest_burst + AxiTransfer::widest> data{};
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
        bool any_waits = false;
    };

    BurstWriter(Component& owner, AxiInitiator& axi, std::uint32_t beat_size, unsigned most_outstanding)
        : owner_(owner), axi_(axi), beat_size_(beat_size), bursts_(most_outstanding) {}

    void follow_names_in(Shadow& memory) { shadow_ = &memory; }

    bool idle() const { return outstanding_ == 0; }
    unsigned outstanding() const { return outstanding_; }
    /// Of the oldest burst that has had no response.
    Address oldest_address() const { return bursts_[oldest_].address; }
    bool owes_address() const { return owes_address_; }
    std::uint32_t unsent_bytes() const { return unsent_; }
    /// The same after an edge, on which it may not yet have sent what it has sent ahead.
    std::uint64_t unsent_after(Cycle edge) const {
        return unsent_ + (free_from_ - std::min(free_from_, edge + one_cycle)).count() * beat_size_;
    }
    /// The edge after the last on which it has sent anything.
    Cycle free_from() const { return free_from_; }
    bool is_sending() const { return owes_address_ || unsent_ != 0; }
    /// Whether it has something to send for which the bus will not wake its owner.
    bool needs_tick() const {
        return (unsent_ != 0 && !axi_.waiting(AxiChannel::WriteData)) ||
               (owes_address_ && !axi_.waiting(AxiChannel::WriteAddress));
    }
    bool waits() const { return axi_.waiting(AxiChannel::WriteAddress) || axi_.waiting(AxiChannel::WriteData); }
    bool can_start() const { return !is_sending() && outstanding_ < bursts_.size(); }

    /// Copies whole beats, and returns the place for their names. What they replace is lost to `overwritten`.
    FrameNames& start(Address address, std::span<const std::uint8_t> data, Loss overwritten);
    /// The same for bytes that need not fill a frame of the ledger's, but then lie within one. Give it their `ranges`.
    FrameNames& start_bytes(Address address, std::span<const std::uint8_t> data, std::uint32_t beat_size,
                            Loss overwritten);
    Offer send() { return send(owner_.clock().cycle(), owner_.clock().cycle()); }
    /// Offers the address and a beat on `edge`. Edges up to `last` get further beats, so the target must take a run.
    Offer send(Cycle edge, Cycle last);
    /// Sends what is left of the newest burst on these later edges, as a run. False if the target does not take one.
    /// With `may_ask`, the target may be run ahead to tell.
    bool send_rest(Cycle first, Cycle last, bool may_ask);
    bool has_response() const { return axi_.front(AxiChannel::WriteResponse) != nullptr; }
    /// The first edge on which the next response can be taken; never if none has come.
    Cycle response_due() const { return axi_.due(AxiChannel::WriteResponse); }
    /// The bytes of a burst that failed are lost.
    Outcome take_response() { return take_response(owner_.clock().cycle()); }
    Outcome take_response(Cycle edge);
    /// Marks the bursts that have started. AXI has no way to take them back.
    void disown_all();

    void list_held(std::vector<ByteRange>& held) const;

private:
    std::size_t after(std::size_t index) const { return index + 1 == bursts_.size() ? 0 : index + 1; }

    Component& owner_;
    AxiInitiator& axi_;
    std::uint32_t beat_size_;  ///< Of the newest burst.
    Shadow* shadow_ = nullptr;
    std::vector<Burst> bursts_;  ///< A ring, with those that have started and not been answered.
    std::size_t oldest_ = 0;
    std::size_t newest_ = bursts_.size() - 1;
    unsigned outstanding_ = 0;

    bool owes_address_ = false;
    std::uint32_t unsent_ = 0;
    Cycle free_from_;
};

}  // namespace tracefab
