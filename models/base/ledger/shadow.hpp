#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <set>
#include <vector>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

class Ledger;
class NameLog;

/// Keeps what sinks write to memory, where software will not say what becomes of it.
class Custodian {
public:
    virtual ~Custodian() = default;
    /// Takes over the copies. The frames are in the memory already, and have replaced others for that cause.
    /// From a sink without frames, the address is that of the first byte.
    virtual void take_written(const char* sink, Address address, const FrameNames& names, Loss overwritten) = 0;
};

/// Which bytes lie in each frame of a memory. It belongs to the ledger; the memory itself knows nothing of names.
/// Addresses are those of frames, and are rounded down to one.
class Shadow final : public Holder {
public:
    explicit Shadow(Ledger& ledger) : ledger_(ledger) {}
    Shadow(const Shadow&) = delete;
    Shadow& operator=(const Shadow&) = delete;

    /// Takes over the caller's copies. What lay there before is lost to `overwritten`.
    void put(Address address, const FrameNames& names, Loss overwritten);
    /// The same for what `sink` has written, unless there is a custodian to take it.
    void put_for(const char* sink, Address address, const FrameNames& names, Loss overwritten);
    /// The same for a sink without frames, whose first bytes may follow others in theirs.
    void put_bytes_for(const char* sink, Address address, const FrameNames& names, Loss overwritten);
    void entrust_to(Custodian& custodian) { custodian_ = &custodian; }
    /// Appends to `names`, handing the copies over to the caller.
    void take(Address address, std::uint64_t frames, FrameNames& names);
    /// Appends to `names`, making new copies for the caller.
    void copy(Address address, std::uint64_t frames, FrameNames& names);
    /// Makes new copies in other frames. What lay there before is lost to `overwritten`.
    void copy(Address from, std::uint64_t frames, Address to, Loss overwritten);
    void lose(Address address, std::uint64_t frames, Loss cause);

    /// Notes that a frame was read through a register. That is its delivery, unless software keeps the ledger informed.
    void read_out(Address address);
    /// Hands over the frames read out since the last call.
    FrameNames take_read_out();

    void list_held(std::vector<ByteRange>& held) const override;

private:
    /// Consecutive frames, whose names are consecutive in a log. Extents never overlap, so one can grow and shrink
    /// without changing its place among them.
    struct Extent {
        mutable std::uint64_t begin = 0;  ///< In frames.
        mutable std::uint32_t frames = 0;
        mutable std::uint32_t in_log = 0;  ///< The number of its first frame there.
        std::shared_ptr<NameLog> log;

        std::uint64_t end() const { return begin + frames; }
        /// Keeps the frames from `frame` on.
        void cut_before(std::uint64_t frame) const;
        bool operator<(const Extent& other) const { return begin < other.begin; }
    };
    using Extents = std::pmr::set<Extent>;

    Extents::const_iterator first_ending_after(std::uint64_t frame) const;
    /// Calls `visit` for each part of an extent among those frames.
    template <class Visit>
    void visit_extents(std::uint64_t begin, std::uint64_t frames, Visit&& visit) const;
    /// The same, and removes them. It leaves the cursor at their end.
    template <class Visit>
    void remove(std::uint64_t begin, std::uint64_t frames, Visit&& visit);
    void move_cursor(std::uint64_t frame);
    /// Puts an empty extent at `frame`, just before the cursor, with room in its log.
    void begin_extent(std::uint64_t frame);

    Ledger& ledger_;
    Custodian* custodian_ = nullptr;
    std::pmr::unsynchronized_pool_resource nodes_;  ///< Scattered over the heap, they make a search miss every cache.
    Extents extents_{&nodes_};
    /// Sinks write in order, so the next change is likely to begin where the last ended. No extent runs across it.
    std::uint64_t cursor_ = 0;
    Extents::const_iterator after_cursor_ = extents_.end();
    const Extent* before_cursor_ = nullptr;
    std::shared_ptr<NameLog> newest_log_;
    FrameNames read_out_;
};

}  // namespace tracefab
