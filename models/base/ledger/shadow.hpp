#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

class Ledger;

/// Keeps what sinks write to memory, where software will not say what becomes of it.
class Custodian {
public:
    virtual ~Custodian() = default;
    /// Takes over the copies. The frames are in the memory already, and have replaced others for that cause.
    virtual void take_written(const char* sink, Address address, const FrameNames& names, Loss overwritten) = 0;
};

/// Which bytes lie in each frame of a memory. It belongs to the ledger; the memory itself knows nothing of names.
/// Addresses are those of frames, and are rounded down to one.
class Shadow final : public Holder {
public:
    explicit Shadow(Ledger& ledger) : ledger_(ledger) {}

    /// Takes over the caller's copies. What lay there before is lost to `overwritten`.
    void put(Address address, const FrameNames& names, Loss overwritten);
    /// The same for what `sink` has written, unless there is a custodian to take it.
    void put_for(const char* sink, Address address, const FrameNames& names, Loss overwritten);
    void entrust_to(Custodian& custodian) { custodian_ = &custodian; }
    /// Appends to `names`, handing the copies over to the caller.
    void take(Address address, std::uint64_t frames, FrameNames& names);
    /// Appends to `names`, making new copies for the caller.
    void copy(Address address, std::uint64_t frames, FrameNames& names);
    void lose(Address address, std::uint64_t frames, Loss cause);

    /// Notes that a frame was read through a register. That is its delivery, unless software keeps the ledger informed.
    void read_out(Address address);
    /// Hands over the frames read out since the last call.
    FrameNames take_read_out();

    void list_held(std::vector<ByteRange>& held) const override;

private:
    static constexpr std::size_t frames_per_page = 64;

    struct Page {
        std::array<std::uint8_t, frames_per_page> payloads{};
        std::vector<ByteRange> ranges;

        std::uint64_t payload_of(std::size_t first, std::size_t frames) const;
        void append_to(FrameNames& names, std::size_t first, std::size_t frames) const;
    };

    template <class Visit>
    void for_each_page(Address address, std::uint64_t frames, Visit&& visit);
    /// Replaces the ranges of some frames with `count` bytes of `ranges`. The caller then sets the payloads.
    void splice(Page& page, std::size_t first, std::size_t frames, std::span<const ByteRange> ranges,
                std::uint64_t skip, std::uint64_t count);

    Ledger& ledger_;
    Custodian* custodian_ = nullptr;
    std::map<std::uint64_t, Page> pages_;
    FrameNames read_out_;
    std::vector<ByteRange> spliced_;
};

}  // namespace tracefab
