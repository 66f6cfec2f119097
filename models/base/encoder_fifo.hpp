// What a packet generator appends to, and the same as the FIFO that it enters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tracefab/base/ledger/sync_log.hpp"
#include "tracefab/formats/packet_fifo.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Offsets count every byte ever made.
struct Packets {
    PacketFifo bytes;
    std::vector<std::uint64_t> message_ends;  ///< Only of a protocol in which no beat may span two messages.
    std::vector<SyncPoint> starts;
};

/// Bytes may be made ahead of their time. They count, and can leave, only once they have been admitted.
class EncoderFifo {
public:
    /// How much has been made, so that what follows can be taken back.
    struct Extent {
        std::uint64_t bytes = 0;
        std::size_t messages = 0;
        std::size_t starts = 0;
    };

    Packets& packets() { return packets_; }

    std::uint64_t produced() const { return packets_.bytes.produced(); }
    std::uint64_t admitted() const { return admitted_; }
    std::uint64_t sent() const { return packets_.bytes.sent(); }
    std::uint32_t level() const { return static_cast<std::uint32_t>(admitted_ - sent()); }

    void admit(std::uint64_t end) { admitted_ = end; }
    /// The next starting point among the admitted bytes, once; or null.
    const SyncPoint* take_start() {
        const std::span<const SyncPoint> rest = std::span(packets_.starts).subspan(next_start_);
        return !rest.empty() && rest.front().offset < admitted_ ? &packets_.starts[next_start_++] : nullptr;
    }

    /// The bytes of the oldest message that have yet to leave.
    std::uint32_t rest_of_message() const {
        return static_cast<std::uint32_t>(packets_.message_ends[oldest_message_] - sent());
    }
    void end_message() { ++oldest_message_; }
    /// The ends of the messages that have yet to leave, for a loop that moves on through them.
    const std::uint64_t* message_ends() const { return packets_.message_ends.data() + oldest_message_; }
    void end_messages_before(const std::uint64_t* end) { oldest_message_ = end - packets_.message_ends.data(); }

    Extent extent() const { return {produced(), packets_.message_ends.size(), packets_.starts.size()}; }
    /// What had been admitted must be made again before any other call.
    void rewind(const Extent& extent) {
        packets_.bytes.rewind(extent.bytes);
        packets_.message_ends.resize(extent.messages);
        packets_.starts.resize(extent.starts);
    }
    /// Frees what has left, which voids every Extent.
    void compact() {
        if (packets_.bytes.compact()) [[unlikely]] {
            erase_first(packets_.message_ends, std::exchange(oldest_message_, 0));
            erase_first(packets_.starts, std::exchange(next_start_, 0));
        }
    }

private:
    template <class Item>
    static void erase_first(std::vector<Item>& items, std::size_t count) {
        items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count));
    }

    Packets packets_;
    std::uint64_t admitted_ = 0;
    std::size_t oldest_message_ = 0;
    std::size_t next_start_ = 0;
};

}  // namespace tracefab
