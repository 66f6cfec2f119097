#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/base/ledger/copies.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/base/ledger/shadow.hpp"
#include "tracefab/base/ledger/sync_log.hpp"

namespace tracefab {

struct ByteAccount {
    std::uint64_t produced = 0;
    std::uint64_t delivered = 0;
    std::uint64_t repeated = 0;  ///< Deliveries after a byte's first.
    std::array<std::uint64_t, loss_causes.size()> lost{};
    std::uint64_t in_flight = 0;
    std::map<std::string, std::uint64_t> in_flight_at;

    std::uint64_t lost_to(Loss cause) const { return lost[raw(cause)]; }
    std::uint64_t total_lost() const;
};

/// Is shown the places in each encoder's output where a decoder can start and stop.
class SyncWitness {
public:
    virtual ~SyncWitness() = default;
    virtual void synced(EncoderId encoder, const SyncPoint& point) = 0;
    virtual void flushed(EncoderId /*encoder*/, const FlushPoint& /*point*/) {}
};

/// Bytes of an encoder that have met their fate.
struct SettledBytes {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    SyncLog::Fate fate = SyncLog::Fate::Lost;
    Loss cause{};
    BufferId buffer{};
};

/// What the ledger needs in order to turn bytes into instructions.
using SyncEntry = std::variant<SyncPoint, FlushPoint, SettledBytes>;

/// Follows every trace byte. A byte is delivered once any copy of it is, lost when its last copy goes undelivered,
/// and otherwise in flight. Moving a byte needs no entry; making, copying and destroying it do.
/// A call that names a byte with no copy is a fault in the model, and throws std::logic_error.
class Ledger {
public:
    Ledger() = default;
    Ledger(const Ledger&) = delete;
    Ledger& operator=(const Ledger&) = delete;

    EncoderId add_encoder();
    /// The holder must outlive the last audit.
    void add_holder(std::string name, const Holder& holder);

    /// Names the encoder's next `count` bytes. `traced` is how many instructions it has described so far.
    void produce(EncoderId encoder, std::uint64_t count, std::uint64_t traced) {
        Stream& output = streams_[raw(encoder) - 1];
        output.produced += count;
        output.traced = traced;
    }
    void mark_sync(EncoderId encoder, const SyncPoint& point);
    /// Notes that the bytes produced so far need no more to be decoded.
    void mark_flush(EncoderId encoder);
    void copy(const ByteRange& range) { note(range, {Action::Copy}); }
    /// Destroys one copy.
    void lose(const ByteRange& range, Loss cause) { note(range, {Action::Lose, cause}); }
    /// Hands one copy to the user. `with_id` is false where the reader cannot tell which source it came from.
    void deliver(const ByteRange& range, bool with_id = true, BufferId buffer = {}) {
        note(range, {with_id ? Action::Deliver : Action::DeliverWithoutId, {}, buffer});
    }
    BufferId new_buffer() { return BufferId{++buffers_}; }
    void set_witness(SyncWitness& witness) { witness_ = &witness; }
    /// A sync period stays in memory until all of its bytes are settled. Whoever can settle them only at the end may
    /// keep the entries elsewhere, and enter() each encoder's in their order. An empty function ends that.
    void postpone_entries(std::function<void(EncoderId, const SyncEntry&)> keep);
    void enter(EncoderId encoder, const SyncEntry& entry);
    /// Whether any of those bytes has a copy, or has yet to be made.
    bool may_deliver(EncoderId encoder, std::uint64_t begin, std::uint64_t end) const;

    /// The names in system memory, and in the RAM of the component called `owner`.
    Shadow& memory() { return ram(system_memory); }
    /// The name of its RAM.
    static constexpr const char* system_memory = "memory";
    Shadow& ram(const std::string& owner);

    /// Declares that software will say what becomes of the frames that it reads through registers.
    void follow_software() { follows_software_ = true; }
    bool follows_software() const { return follows_software_; }

    /// The totals, with bytes in flight counted by asking every holder.
    /// Throws std::logic_error unless what they hold is just what the entries say, and the totals add up.
    ByteAccount audit() const;
    /// An estimate from below, for which nothing is decoded.
    Decodability decodability(EncoderId encoder) const;
    /// Where a sync would stand if it came now. Only its offset and its count of traced instructions are known.
    SyncPoint end_of(EncoderId encoder) const;

private:
    enum class Action : std::uint8_t { Copy, Lose, Deliver, DeliverWithoutId };
    struct Treatment {
        Action action = Action::Copy;
        Loss cause{};
        BufferId buffer{};

        bool operator==(const Treatment&) const = default;
    };
    /// Consecutive bytes of an encoder that were treated alike. They mostly come a few at a time, and are booked as
    /// one before anything else happens to that encoder's bytes, or is asked about them.
    struct Series {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        std::uint64_t reach = 0;  ///< The bytes up to here have a copy.
        Treatment treatment;
    };
    struct Stream {
        std::uint64_t produced = 0;
        std::uint64_t traced = 0;
        std::uint64_t entered = 0;  ///< Bytes are entered into `copies` only when something happens to them.
        Copies copies;
        SyncLog syncs;

        Copies& all_copies();
    };

    Stream& stream(EncoderId encoder) const { return streams_.at(raw(encoder) - 1); }
    void note(const ByteRange& range, const Treatment& treatment) {
        if (range.encoder == no_encoder) {
            return;
        }
        Series& series = series_.at(raw(range.encoder) - 1);
        if (series.end == range.offset && range.end() <= series.reach && series.treatment == treatment) {
            series.end = range.end();
        } else {
            begin_series(range, treatment);
        }
    }
    void begin_series(ByteRange range, Treatment treatment);
    void book_series(EncoderId encoder) const;
    void book_all_series() const;
    void book_loss(EncoderId encoder, Copies::Run& run, Loss cause) const;
    void book_delivery(EncoderId encoder, Copies::Run& run, const Treatment& treatment) const;
    void enter_or_keep(EncoderId encoder, const SyncEntry& entry) const;
    void log(EncoderId encoder, const SyncEntry& entry) const;

    // A question books the open series first.
    mutable std::vector<Stream> streams_;
    mutable std::vector<Series> series_;  ///< One for each stream.
    mutable ByteAccount totals_;
    std::vector<std::pair<std::string, const Holder*>> holders_;
    std::map<std::string, Shadow> shadows_;
    bool follows_software_ = false;
    std::uint64_t buffers_ = 0;
    SyncWitness* witness_ = nullptr;
    std::function<void(EncoderId, const SyncEntry&)> keep_;
};

}  // namespace tracefab
