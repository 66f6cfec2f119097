// What an ATB carries: one beat, and several with their edges.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/formats/row_queue.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// One transfer: ATDATA, ATID, and ATBYTES as the size of `names`.
struct Beat {
    static constexpr std::uint32_t widest = 16;

    std::array<std::uint8_t, widest> data{};
    ByteRange names;
    TraceId id{};
    /// Only before an ATB bridge, where RISC-V links move whole messages: the next beat is of the same message.
    bool continues = false;

    std::uint32_t size() const { return names.size; }
    std::span<const std::uint8_t> bytes() const { return {data.data(), size()}; }
    /// Some of the bytes, as a beat of their own.
    Beat part(std::uint32_t from, std::uint32_t count) const;
};

/// Appends trace bytes. It reads and writes up to Beat::widest more, which is faster than a copy of an odd size.
inline void push_bytes(RowQueue<std::uint8_t>& queue, const std::uint8_t* bytes, std::uint32_t count) {
    std::uint8_t* const place = queue.room(count + Beat::widest);
    if (count <= Beat::widest) {
        std::memcpy(place, bytes, Beat::widest);
    } else {
        std::memcpy(place, bytes, count);
    }
    queue.extend_to(place + count);
}

/// A receiver's word that it takes each beat on the first edge that it can, up to the edge `until` and for as long as
/// the credit lasts. A beat costs its size, and one more for an ID that a formatter may have to add.
struct Promise {
    static constexpr std::int32_t most_credit = 4096;

    /// Credit that comes back with time, since the receiver drains at a known rate. A sender need not use it.
    struct Refill {
        std::int32_t per_edge = 0;
        std::int32_t up_to = 0;
        std::int32_t in_all = 0;
    };

    Cycle until;
    std::int32_t credit = 0;
    Refill refill;

    /// Of a receiver that has this much room, or more.
    static Promise of(std::uint64_t credit, Cycle until) {
        return {until, static_cast<std::int32_t>(std::min<std::uint64_t>(credit, most_credit))};
    }
    Promise ending_by(Cycle edge) const { return {std::min(until, edge), credit, refill}; }
    /// What holds of this and another, for beats that go to both receivers.
    Promise shared_with(const Promise& other) const {
        Promise both = credit <= other.credit ? *this : other;
        both.until = std::min(until, other.until);
        both.refill.in_all = std::min(both.refill.in_all, std::max(credit, other.credit) - both.credit);
        return both;
    }
    /// For a link that may first send a beat that it holds.
    Promise less_a_beat() const { return {until, credit - static_cast<std::int32_t>(Beat::widest + 1)}; }
};

/// When a beat can be taken, and where its bytes end in a count that wraps.
struct BeatStamp {
    Cycle edge;
    std::uint32_t end = 0;
    std::uint32_t continues = 0;  ///< As a Beat's. A bool would leave a gap, which makes copies slow.
};

/// Beats with one ID and consecutive names, on rising edges. Their bytes lie apart from their times, in a row after
/// which Beat::widest more can be read.
struct Beats {
    std::span<BeatStamp> stamps;
    std::uint32_t begin = 0;  ///< As BeatStamp::end counts.
    TraceId id{};
    EncoderId encoder = no_encoder;
    std::uint64_t offset = 0;
    const std::uint8_t* data = nullptr;
    bool are_promised = false;  ///< The sender has found that the receiver's promise covers them all.

    bool empty() const { return stamps.empty(); }
    std::size_t count() const { return stamps.size(); }
    Cycle first_edge() const { return stamps.front().edge; }
    Cycle last_edge() const { return stamps.back().edge; }
    std::uint32_t size() const { return stamps.back().end - begin; }
    ByteRange names() const { return {offset, size(), encoder}; }

    void keep(std::size_t beats) { stamps = stamps.first(beats); }
    /// How many come no later than the edge `last`.
    std::size_t count_through(Cycle last) const {
        std::size_t kept = count() > 1 && stamps[1].edge > last ? 1 : count();
        while (kept != 0 && stamps[kept - 1].edge > last) {
            --kept;
        }
        return kept;
    }
    /// How many a promise's credit pays for.
    std::size_t count_within(std::int32_t credit) const {
        std::size_t kept = credit > 0 ? count() : 0;
        while (kept != 0 && stamps[kept - 1].end - begin + kept > static_cast<std::size_t>(credit)) {
            --kept;
        }
        return kept;
    }
};

/// The beats that have been sent on a link and not yet taken.
class BeatQueue {
public:
    bool empty() const { return stamps_.empty(); }
    std::size_t size() const { return stamps_.size(); }
    /// Of the oldest beat.
    Cycle& due() const { return stamps_.front().edge; }
    TraceId id() const { return runs_.front().id; }
    std::uint32_t front_size() const { return stamps_.front().end - begin_; }

    /// Shows the oldest beats that belong together. It fills a Beats in place, since a copy would be slow.
    void show(Beats& beats) const {
        const Run& run = runs_.front();
        beats.stamps = stamps_.first(run.beats);
        beats.begin = begin_;
        beats.id = run.id;
        beats.encoder = run.encoder;
        beats.offset = run.offset;
        beats.data = bytes_.begin();
        beats.are_promised = run.is_promised;
    }
    /// Removes the first of those.
    void pop(const Beats& beats) {
        Run& run = runs_.front();
        run.offset += beats.size();
        run.beats -= static_cast<std::uint32_t>(beats.count());
        runs_.pop(run.beats == 0 ? 1 : 0);
        bytes_.pop(beats.size());
        begin_ = beats.stamps.back().end;
        stamps_.pop(beats.count());
    }
    /// While it is empty, so that it stays in the host's cache.
    void rewind() {
        stamps_.clear();
        bytes_.clear();
        runs_.clear();
    }

    /// Write stamps and bytes into these, and then call add_run().
    RowQueue<BeatStamp>& stamps() { return stamps_; }
    RowQueue<std::uint8_t>& bytes() { return bytes_; }
    void add_run(BeatStamp* end, TraceId id, const ByteRange& names, bool is_promised) {
        Run* const run = runs_.room(1);
        run->offset = names.offset;
        run->beats = static_cast<std::uint32_t>(end - stamps_.end());
        run->encoder = names.encoder;
        run->id = id;
        run->is_promised = is_promised;
        runs_.extend_to(run + 1);
        stamps_.extend_to(end);
    }

    /// Calls `visit` with the names of each run.
    template <class Visit>
    void visit_names(Visit&& visit) const {
        const BeatStamp* end = stamps_.begin();
        std::uint32_t begin = begin_;
        for (const Run& run : runs_) {
            end += run.beats;
            visit(ByteRange{run.offset, end[-1].end - begin, run.encoder});
            begin = end[-1].end;
        }
    }

private:
    struct Run {
        std::uint64_t offset = 0;
        std::uint32_t beats = 0;
        EncoderId encoder = no_encoder;
        TraceId id{};
        bool is_promised = false;
    };

    RowQueue<BeatStamp> stamps_;
    RowQueue<std::uint8_t> bytes_;
    RowQueue<Run> runs_;
    std::uint32_t begin_ = 0;
};

}  // namespace tracefab
