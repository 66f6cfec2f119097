#include "software/guest/verdict/settlement.hpp"

#include <algorithm>

namespace tracefab::guest {

Settlement::Settlement(SinkWatch& watch, Ledger& ledger, TraceMemory& memory)
    : watch_(watch), ledger_(ledger), memory_(memory), causes_(watch.sinks.size()) {
    for (std::size_t sink = 0; sink < watch.sinks.size(); ++sink) {
        blame(sink, {0, watch.sinks[sink].journal.size()}, Loss::Unread);
        for (const FrameSpan& frames : watch.sinks[sink].overwritten) {
            blame(sink, frames, Loss::Wrap);
        }
    }
    for (Harvest& harvest : watch.harvests) {
        blame(harvest.sink, harvest.frames, Loss::NeverSaved);
        harvest.record.size = harvest.frames.bytes();
        harvest.record.truncated = harvest.was_full;
        harvest.record.saved = 0;
    }
}

void Settlement::blame(std::size_t sink, const FrameSpan& frames, Loss cause) {
    causes_[sink].set({Causes::interval_type::right_open(frames.first, frames.end), cause});
}

template <class Visit>
void Settlement::copy(const Piece& piece, Visit&& visit) {
    FrameJournal& journal = watch_.sinks[piece.sink].journal;
    for (std::uint64_t frame = piece.frame; frame != piece.frames().end;) {
        const FrameNames names = journal.names_of(frame, piece.frames().end - frame);
        for (const ByteRange& range : names.ranges) {
            ledger_.copy(range);
        }
        visit(journal.frames_from(frame).first(names.payloads.size() * frame_size), names);
        frame += names.payloads.size();
    }
}

void Settlement::note_harvest(const KeptBuffer& buffer, const Piece& piece, bool is_first) {
    Harvest& harvest = watch_.harvests[*piece.harvest];
    const bool follows_barrier = &piece != buffer.pieces.data() && (&piece)[-1].kind == Piece::Kind::Barrier;
    const std::uint64_t first = piece.frame - (follows_barrier && piece.frame != harvest.frames.first ? 1 : 0);
    if (is_first && buffer.aux) {
        harvest.record.size = buffer.aux->size;
        harvest.record.truncated = buffer.aux->truncated;
        if (buffer.aux->truncated) {
            blame(piece.sink, {harvest.frames.first, first}, Loss::RingFull);
        }
    }
    blame(piece.sink, {first, piece.frame}, Loss::Barrier);
    harvest.record.saved =
        std::min(*harvest.record.saved + FrameSpan{first, piece.frames().end}.bytes(), harvest.frames.bytes());
}

DeliveredBuffer Settlement::deliver(FileWindow& file, const KeptBuffer& buffer, SnapshotWriter* snapshot) {
    FrameDelivery delivery = memory_.begin_delivery({});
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
            note_harvest(buffer, piece, last == nullptr);
        }
        // Nothing parts two dumps in one file, so the snapshot must.
        bool may_break = snapshot != nullptr && last != nullptr && last->harvest != piece.harvest;
        last = &piece;
        if ((piece.position - buffer.bytes.position) % frame_size != 0) {
            deliver_unlisted(piece);
            continue;
        }
        deliver_nameless_until(piece.position);
        copy(piece, [&](ByteView frames, const FrameNames& names) {
            if (std::exchange(may_break, false)) {
                delivery.join(frames, names, [&write] { write(barrier_frame); });
            } else {
                delivery.deliver(frames, names);
            }
            write(frames);
        });
        at = piece.end();
    }
    deliver_nameless_until(buffer.bytes.position + buffer.bytes.size);
    return delivery.finish(true);
}

void Settlement::deliver_unlisted(const Piece& piece) {
    copy(piece, [this](ByteView /*frames*/, const FrameNames& names) {
        for (const ByteRange& range : names.ranges) {
            ledger_.deliver(range, false);
        }
    });
}

void Settlement::finish(Loss unsaved) {
    for (std::size_t sink = 0; sink < causes_.size(); ++sink) {
        for (const auto& [frames, cause] : causes_[sink]) {
            const std::uint64_t end = boost::icl::last_next(frames);
            for (std::uint64_t frame = boost::icl::first(frames); frame != end;) {
                const FrameNames names = watch_.sinks[sink].journal.names_of(frame, end - frame);
                for (const ByteRange& range : names.ranges) {
                    ledger_.lose(range, cause == Loss::NeverSaved ? unsaved : cause);
                }
                frame += names.payloads.size();
            }
        }
        // Reading only copies a RAM.
        const SinkWatch::Sink& each = watch_.sinks[sink];
        if (const std::optional<BufferFill> fill = each.module->fill();
            fill && each.description->type->store == Store::OwnRam && !each.is_running()) {
            ledger_.ram(each.description->name).lose(Address{}, fill->capacity / frame_size, Loss::Unread);
        }
    }
}

}  // namespace tracefab::guest
