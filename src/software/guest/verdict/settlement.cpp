#include "software/guest/verdict/settlement.hpp"

#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <set>

namespace tracefab::guest {

using Causes = boost::icl::interval_map<std::uint64_t, Loss, boost::icl::partial_enricher>;

struct Settlement::Account {
    Causes causes;                        ///< Why its frames are lost, if they are.
    std::multiset<std::uint64_t> wanted;  ///< The first frames of the pieces that are yet to be delivered.
    std::uint64_t given_up = 0;           ///< The journal's own copies of the frames before this are gone.
};

Settlement::~Settlement() = default;

Settlement::Settlement(SinkWatch& watch, const KeptFiles& kept, SyncBacklog& backlog, Ledger& ledger,
                       TraceMemory& memory)
    : watch_(watch), backlog_(backlog), ledger_(ledger), memory_(memory), accounts_(watch.sinks.size()) {
    for (std::size_t number = 0; number < watch.sinks.size(); ++number) {
        const SinkWatch::Sink& sink = watch.sinks[number];
        blame(number, {0, sink.journal.size()}, Loss::Unread);
        for (const FrameSpan& frames : sink.overwritten) {
            blame(number, frames, Loss::Wrap);
        }
        // Reading only copies a RAM.
        if (const std::optional<BufferFill> fill = sink.module->fill();
            fill && sink.description->type->store == Store::OwnRam && !sink.is_running()) {
            ledger.ram(sink.description->name).lose(Address{}, fill->capacity / frame_size, Loss::Unread);
        }
    }
    backlog.stop_keeping();
    for (Harvest& harvest : watch.harvests) {
        blame(harvest.sink, harvest.frames, kept.empty() ? Loss::Unknown : Loss::NeverSaved);
        harvest.record.size = harvest.frames.bytes() - harvest.padding;
        (harvest.is_bare ? harvest.record.has_collided : harvest.record.truncated) = harvest.was_full;
        harvest.record.saved = 0;
    }
    for (std::size_t number = 0; number < watch.sinks.size(); ++number) {
        for (const auto& [frames, cause] : watch.sinks[number].spoilt) {
            blame(number, frames, cause);
        }
    }
    for (const KeptFile& file : kept) {
        note_file(file);
    }
}

void Settlement::note_file(const KeptFile& file) {
    for (const KeptBuffer& buffer : file.buffers) {
        note_buffer(buffer);
    }
    for (const std::size_t number : file.turned_away) {
        Harvest& harvest = watch_.harvests[number];
        blame(harvest.sink, harvest.frames, harvest.is_bare ? Loss::Unread : Loss::RingFull);
        harvest.record.size = 0;
        harvest.record.truncated = true;
    }
    for (const std::size_t number : file.dropped) {
        watch_.harvests[number].record.truncated = false;
    }
    for (const Piece& piece : file.unlisted) {
        accounts_[piece.sink].wanted.insert(piece.frame);
    }
}

void Settlement::blame(std::size_t sink, const FrameSpan& frames, Loss cause) {
    accounts_[sink].causes.set({Causes::interval_type::right_open(frames.first, frames.end), cause});
}

void Settlement::note_buffer(const KeptBuffer& buffer) {
    if (buffer.harvest) {
        HarvestRecord& record = watch_.harvests[*buffer.harvest].record;
        record.size = buffer.aux->size;
        record.truncated = buffer.aux->truncated;
        record.has_collided = buffer.aux->collision;
    }
    bool is_first = true;
    bool follows_barrier = false;
    for (const Piece& piece : buffer.pieces) {
        if (piece.kind == Piece::Kind::Trace) {
            accounts_[piece.sink].wanted.insert(piece.frame);
        }
        if (piece.harvest) {
            Harvest& harvest = watch_.harvests[*piece.harvest];
            const std::uint64_t first = piece.frame - (follows_barrier && piece.frame != harvest.frames.first ? 1 : 0);
            if (std::exchange(is_first, false) && buffer.aux && buffer.aux->truncated) {
                blame(piece.sink, {harvest.frames.first, first}, Loss::RingFull);
            }
            blame(piece.sink, {first, piece.frame}, Loss::Barrier);
            harvest.record.saved = std::min(*harvest.record.saved + FrameSpan{first, piece.frames().end}.bytes(),
                                            harvest.frames.bytes() - harvest.padding);
        }
        follows_barrier = piece.kind == Piece::Kind::Barrier;
    }
}

template <class Visit>
void Settlement::copy(const Piece& piece, Visit&& visit) {
    FrameJournal& journal = watch_.sinks[piece.sink].journal;
    for (std::uint64_t frame = piece.frame; frame != piece.frames().end;) {
        const FrameNames names = journal.names_of(frame, piece.frames().end - frame);
        for (const ByteRange& range : names.ranges) {
            backlog_.catch_up(range);
            ledger_.copy(range);
        }
        visit(journal.frames_from(frame).first(names.payloads.size() * frame_size), names);
        frame += names.payloads.size();
    }
    std::multiset<std::uint64_t>& wanted = accounts_[piece.sink].wanted;
    wanted.erase(wanted.find(piece.frame));
}

DeliveredBuffer Settlement::deliver(FileWindow& file, const KeptBuffer& buffer, SnapshotWriter* snapshot) {
    const bool is_bare = buffer.aux && buffer.aux->unformatted;
    FrameDelivery delivery = memory_.begin_delivery({.is_framed = !is_bare});
    const std::uint64_t end_of_buffer = buffer.bytes.position + buffer.bytes.size;
    const auto write = [snapshot](ByteView frames) {
        if (snapshot != nullptr) {
            snapshot->write(frames);
        }
    };
    std::uint64_t at = buffer.bytes.position;
    const auto deliver_nameless_until = [&](std::uint64_t end) {
        while (at + frame_size <= end) {
            const ByteView rest = file.from(at);
            const ByteView frames = rest.first(round_down(std::min(rest.size(), end - at), frame_size));
            delivery.deliver(frames, {.payloads = Bytes(frames.size() / frame_size)});
            write(frames);
            at += frames.size();
        }
    };
    const Piece* last = nullptr;
    for (const Piece& piece : buffer.pieces) {
        if (piece.kind != Piece::Kind::Trace) {
            continue;
        }
        if (piece.harvest) {
            give_up_before(*piece.harvest);
        }
        // Nothing parts two dumps in one file, so the snapshot must.
        bool may_break = snapshot != nullptr && last != nullptr && last->harvest != piece.harvest;
        last = &piece;
        if ((piece.position - buffer.bytes.position) % frame_size != 0 ||
            watch_.sinks[piece.sink].is_bare() != is_bare) {
            deliver_unlisted(piece);
            continue;
        }
        deliver_nameless_until(piece.position);
        copy(piece, [&](ByteView frames, const FrameNames& names) {
            frames = frames.first(std::min(frames.size(), end_of_buffer - at));
            at += frames.size();
            if (std::exchange(may_break, false)) {
                delivery.join(frames, names, [&write] { write(barrier_frame); });
            } else {
                delivery.deliver(frames, names);
            }
            write(frames);
        });
    }
    deliver_nameless_until(end_of_buffer);
    return delivery.finish(true);
}

void Settlement::deliver_unlisted(const Piece& piece) {
    copy(piece, [this](ByteView /*frames*/, const FrameNames& names) {
        for (const ByteRange& range : names.ranges) {
            ledger_.deliver(range, false);
        }
    });
}

void Settlement::give_up_before(std::size_t harvest) {
    for (std::size_t sink = 0; sink < accounts_.size(); ++sink) {
        const std::vector<std::size_t>& own = watch_.sinks[sink].harvests;
        if (const auto later = std::ranges::upper_bound(own, harvest); later != own.begin()) {
            give_up(sink, watch_.harvests[later[-1]].frames.end);
        }
    }
}

void Settlement::give_up(std::size_t sink, std::uint64_t end) {
    Account& account = accounts_[sink];
    end = account.wanted.empty() ? end : std::min(end, *account.wanted.begin());
    for (std::uint64_t& frame = account.given_up; frame < end;) {
        const auto& [frames, cause] = *account.causes.find(frame);
        const FrameNames names =
            watch_.sinks[sink].journal.names_of(frame, std::min(end, boost::icl::last_next(frames)) - frame);
        for (const ByteRange& range : names.ranges) {
            backlog_.catch_up(range);
            ledger_.lose(range, cause);
        }
        frame += names.payloads.size();
    }
}

void Settlement::finish() {
    for (const Harvest& harvest : watch_.harvests) {
        give_up(harvest.sink, harvest.frames.end);
    }
    for (std::size_t sink = 0; sink < accounts_.size(); ++sink) {
        give_up(sink, watch_.sinks[sink].journal.size());
    }
    backlog_.enter_all();
}

}  // namespace tracefab::guest
