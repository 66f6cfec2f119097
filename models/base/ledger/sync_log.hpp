#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tracefab/base/ledger/loss.hpp"

namespace tracefab {

/// A place in an encoder's output from which a decoder can start.
struct SyncPoint {
    std::uint64_t offset = 0;    ///< Of the sync packet's first byte.
    std::uint64_t traced = 0;    ///< Instructions that the bytes before it describe.
    std::uint64_t retired = 0;   ///< Instructions that the CPU retired before the next, less those in any HiddenLog.
    std::uint64_t position = 0;  ///< The same, less those of the levels that the encoder excludes.
    /// How many bytes from `offset` on are also needed to decode the instructions before it, which `traced` counts.
    std::uint32_t overlap = 0;
    bool is_minor = false;  ///< A decoder can start here only if it knows already where packets begin.
};

/// A place in an encoder's output where a decoder can stop and miss nothing, as after a flush.
struct FlushPoint {
    std::uint64_t offset = 0;
    std::uint64_t traced = 0;  ///< Instructions that the bytes before it describe.
};

/// Trace that a decoder takes from its start, such as one harvest. Zero is for trace that is never cut into such.
enum class BufferId : std::uint64_t {};

/// Traced instructions with one fate, counted as SyncPoint::position is.
struct TracedSpan {
    enum class Fate : std::uint8_t {
        Delivered,
        Lost,
        InFlight,
        Undecodable,  ///< Its bytes came, but not in a way that a decoder can be trusted to follow.
    };

    std::uint64_t first = 0;
    std::uint64_t count = 0;
    Fate fate = Fate::Delivered;
    Loss cause{};  ///< If it is lost: what became of most of the bytes that were.
};

/// What the fate of one encoder's bytes means to a decoder.
struct Decodability {
    std::uint64_t undecodable_bytes = 0;  ///< Delivered, but after a gap and before the next sync point.
    std::uint64_t delivered_instructions =
        0;  ///< From a sync point to the next or to a flush, with every byte delivered.
    std::uint64_t missing_instructions = 0;  ///< The others.
    std::vector<TracedSpan> spans;
};

/// Turns delivered and lost bytes into instructions, one sync period at a time.
class SyncLog {
public:
    enum class Fate : std::uint8_t { Delivered, DeliveredWithoutId, Lost };

    void mark(const SyncPoint& point);
    void mark_flush(const FlushPoint& point);
    /// Each byte is settled once.
    void settle(std::uint64_t begin, std::uint64_t end, Fate fate, BufferId buffer = {}, Loss cause = {});
    /// The result if the output ended at `end`, having described `traced` instructions.
    Decodability summary(std::uint64_t end, std::uint64_t traced) const;

private:
    struct Period {
        SyncPoint start;
        std::uint64_t readable_end = 0;  ///< Every byte from the start to here was delivered.
        std::uint64_t delivered = 0;
        std::uint64_t settled = 0;
        BufferId buffer{};  ///< That of its first byte.
        bool follows_hole = false;
        std::array<std::uint32_t, loss_causes.size()> lost{};
        std::vector<FlushPoint> flushes;
    };

    void note_delivery(Period& period, std::uint64_t begin, std::uint64_t end, BufferId buffer);
    /// For the instructions of a period that is not whole, from the first that may not decode.
    static TracedSpan missing_span(const Period& period, const Period& next, std::uint64_t decodable);
    static void fold(const Period& period, const Period& next, Decodability& totals);
    bool is_front_settled() const;

    std::deque<Period> open_;
    Decodability folded_;
    std::optional<BufferId> last_buffer_;
    std::uint64_t last_end_ = 0;
    bool in_hole_ = false;  ///< A packet that was cut short may swallow the start of the next sync.
};

}  // namespace tracefab
