#include "software/guest/verdict/frame_matcher.hpp"

#include <algorithm>
#include <string_view>

#include "host/lists.hpp"

namespace tracefab::guest {
namespace {

constexpr std::uint64_t frames_in_ending = 16;
/// Of each kind of guess. More would only take time, on trace that repeats itself.
constexpr std::size_t usual_guesses = 32;
/// The first flaws are worth placing exactly.
constexpr std::size_t thorough_guesses = 4096;

std::size_t hash_of(ByteView bytes) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

bool is_blank(ByteView bytes) {
    return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

/// The first frame is left out, since a barrier may have replaced it.
std::uint64_t ending_size(std::uint64_t bytes) {
    return std::min(bytes - std::min<std::uint64_t>(bytes, frame_size), frames_in_ending * frame_size);
}

/// With the size that its harvest has in a journal.
perf::Aux as_journalled(perf::Aux aux, std::span<const Piece> pieces) {
    if (aux.unformatted) {
        const bool is_padded = !pieces.empty() && pieces.front().kind == Piece::Kind::Padding;
        aux.size = round_up(aux.size, frame_size) - (is_padded ? pieces.front().size : 0);
    }
    return aux;
}

/// Offers the elements from `start` to the end and then those before it, until `take` wants no more.
template <class Iterator, class Take>
void go_round(Iterator begin, Iterator start, Iterator end, Take&& take, std::size_t most = usual_guesses) {
    std::size_t guesses = 0;
    for (const auto& [from, to] : {std::pair(start, end), std::pair(begin, start)}) {
        for (Iterator each = from; each != to; ++each) {
            if (++guesses > most || !take(*each)) {
                return;
            }
        }
    }
}

}  // namespace

std::optional<std::size_t> main_harvest(std::span<const Piece> pieces) {
    const auto largest =
        std::ranges::max_element(pieces, {}, [](const Piece& each) { return each.harvest ? each.size : 0; });
    return largest != pieces.end() ? largest->harvest : std::nullopt;
}

/// One pass over some bytes of a file.
class FrameMatcher::Search {
public:
    Search(FrameMatcher& matcher, FileWindow& file, Extent bytes, const perf::Aux* aux)
        : matcher_(matcher), watch_(matcher.watch_), file_(file), bytes_(bytes), aux_(aux) {}

    std::vector<Piece> run() {
        while (at_ + frame_size <= end_) {
            if (std::ranges::equal(file_.frame_at(at_), barrier_frame)) {
                add({Piece::Kind::Barrier, at_, frame_size});
                continue;
            }
            best_ = {};
            try_in_step();
            if (best_.size == 0 && !follows(Piece::Kind::Foreign)) {
                try_endings();
                try_starts();
            }
            const bool blank = is_blank(file_.frame_at(at_));
            if (!is_satisfied() && !blank) {
                try_content();
            }
            if (best_.size == 0) {
                add({Piece::Kind::Foreign, at_, blank ? frame_size : 1});
            } else {
                extend_backwards();
                add(last_trace_.emplace(best_));
                found_.insert(best_.harvest.value_or(SIZE_MAX));
            }
        }
        // Less than a frame may be left.
        if (at_ != end_ && follows(Piece::Kind::Foreign)) {
            add({Piece::Kind::Foreign, at_, end_ - at_});
        }
        return std::move(pieces_);
    }

private:
    bool follows(Piece::Kind kind) const { return !pieces_.empty() && pieces_.back().kind == kind; }
    void add(const Piece& piece) {
        if (piece.kind == Piece::Kind::Foreign && follows(piece.kind)) {
            pieces_.back().size += piece.size;
        } else {
            pieces_.push_back(piece);
        }
        at_ = piece.end();
    }
    /// No guess could do better, or the best goes straight on from the last.
    bool is_satisfied() const {
        return best_.size != 0 && (is_in_step_ || best_.end() + frame_size > end_ ||
                                   (best_.harvest && best_.frames().end == watch_.harvests[*best_.harvest].frames.end &&
                                    best_.frame <= watch_.harvests[*best_.harvest].frames.first + 1));
    }

    void guess(std::size_t sink, std::uint64_t frame, std::optional<std::size_t> harvest) {
        FrameJournal& journal = watch_.sinks[sink].journal;
        const std::uint64_t limit = harvest ? watch_.harvests[*harvest].frames.end : journal.size();
        Piece piece{Piece::Kind::Trace, at_, 0, sink, frame, harvest};
        for (bool agrees = true; agrees && piece.frames().end < limit && piece.end() + frame_size <= end_;) {
            const ByteView ours = journal.frames_from(piece.frames().end);
            const ByteView theirs = file_.from(piece.end());
            const ByteView compared = ours.first(round_down(
                std::min({ours.size(), theirs.size(), end_ - piece.end(), (limit - piece.frames().end) * frame_size}),
                frame_size));
            const auto differs = std::ranges::equal(compared, theirs.first(compared.size()))
                                     ? compared.end()
                                     : std::ranges::mismatch(compared, theirs).in1;
            piece.size += round_down(static_cast<std::uint64_t>(differs - compared.begin()), frame_size);
            agrees = differs == compared.end();
        }
        // Frames that no harvest had are seldom in a file, though a loop may have made the same.
        const auto worth = [](const Piece& each) { return each.size * (each.harvest ? 2 : 1); };
        if (worth(piece) > worth(best_)) {
            best_ = piece;
        }
    }

    /// As if whatever has come since the last trace had replaced as many frames.
    void try_in_step() {
        if (last_trace_ && (at_ - last_trace_->position) % frame_size == 0) {
            guess(last_trace_->sink, last_trace_->frame + (at_ - last_trace_->position) / frame_size,
                  last_trace_->harvest);
        }
        is_in_step_ = best_.size != 0;
    }

    /// Returns whether more guesses are wanted.
    bool guess_end(std::size_t number) {
        if (const Harvest& harvest = watch_.harvests[number];
            !is_satisfied() && !found_.contains(number) && harvest.frames.bytes() >= end_ - at_) {
            guess(harvest.sink, harvest.frames.end - (end_ - at_) / frame_size, number);
        }
        return !is_satisfied();
    }
    void try_endings() {
        const std::uint64_t size = ending_size(bytes_.size);
        const std::size_t hash = hash_of(file_.from(end_ - size, size).first(size));
        const auto guess_ending = [this](const Ending& ending) { return guess_end(std::get<2>(ending)); };
        const std::set<Ending>& all = matcher_.unclaimed_endings_;
        if (aux_ != nullptr) {
            if (const std::optional<std::size_t> number = matcher_.harvest_of(*aux_)) {
                guess_end(*number);
            }
            const TaskId task = aux_->origin.tid;
            go_round(all.lower_bound({hash, task, 0}), all.lower_bound({hash, task, matcher_.next_harvest_}),
                     all.upper_bound({hash, task, SIZE_MAX}), guess_ending);
        }
        const auto first = all.lower_bound({hash, TaskId{}, 0});
        go_round(first, first, all.upper_bound({hash, TaskId{UINT32_MAX}, SIZE_MAX}), guess_ending);
    }

    void guess_start(std::size_t number) {
        const Harvest& harvest = watch_.harvests[number];
        guess(harvest.sink, harvest.frames.first + (follows(Piece::Kind::Barrier) ? 1 : 0), number);
    }
    void try_starts() {
        const std::set<std::size_t>& all = matcher_.unclaimed_;
        const std::size_t next =
            last_trace_ && last_trace_->harvest ? *last_trace_->harvest + 1 : matcher_.next_harvest_;
        go_round(all.begin(), all.lower_bound(next), all.end(), [this](std::size_t number) {
            if (!is_satisfied() && !found_.contains(number)) {
                guess_start(number);
            }
            // This is for bytes that are too few to have an ending.
            return guess_end(number);
        });
    }

    void try_content() {
        const std::size_t hash = hash_of(file_.frame_at(at_));
        const std::vector<IndexEntry>& index = matcher_.index();
        const auto first = std::ranges::lower_bound(index, hash, {}, &IndexEntry::hash);
        if (first == index.end() || first->hash != hash) {
            return;
        }
        const auto end = std::ranges::upper_bound(first, index.end(), hash, {}, &IndexEntry::hash);
        IndexEntry expected{hash};
        if (last_trace_) {
            expected = {hash, static_cast<std::uint32_t>(last_trace_->sink), last_trace_->frames().end};
        } else if (matcher_.next_harvest_ < watch_.harvests.size()) {
            const Harvest& next = watch_.harvests[matcher_.next_harvest_];
            expected = {hash, static_cast<std::uint32_t>(next.sink), next.frames.first};
        }
        std::optional<std::size_t> last_harvest;
        const auto guess_entry = [&](const IndexEntry& entry) {
            const std::optional<std::size_t> harvest = matcher_.harvest_at(entry.sink, entry.frame);
            if (std::exchange(last_harvest, harvest) != harvest && harvest && !follows(Piece::Kind::Foreign)) {
                guess_start(*harvest);
            }
            guess(entry.sink, entry.frame, harvest);
            return !is_satisfied();
        };
        constexpr std::size_t most_thorough_searches = 64;
        go_round(first, std::lower_bound(first, end, expected), end, guess_entry,
                 matcher_.searches_++ < most_thorough_searches ? thorough_guesses : usual_guesses);
    }

    /// The index has only some frames, so those before a find may have been taken for foreign.
    void extend_backwards() {
        const std::uint64_t first = best_.harvest ? watch_.harvests[*best_.harvest].frames.first : 0;
        FrameJournal& journal = watch_.sinks[best_.sink].journal;
        while (follows(Piece::Kind::Foreign) && pieces_.back().size >= frame_size && best_.frame > first &&
               std::ranges::equal(file_.frame_at(best_.position - frame_size),
                                  journal.frames_from(best_.frame - 1).first(frame_size))) {
            best_.position -= frame_size;
            best_.size += frame_size;
            --best_.frame;
            if ((pieces_.back().size -= frame_size) == 0) {
                pieces_.pop_back();
            }
        }
    }

    FrameMatcher& matcher_;
    SinkWatch& watch_;
    FileWindow& file_;
    Extent bytes_;
    const perf::Aux* aux_;
    std::uint64_t at_ = bytes_.position;
    std::uint64_t end_ = bytes_.position + bytes_.size;
    std::vector<Piece> pieces_;
    std::optional<Piece> last_trace_;
    std::set<std::size_t> found_;  ///< Harvests. The same content again is more likely another's.
    Piece best_;
    bool is_in_step_ = false;
};

FrameMatcher::FrameMatcher(SinkWatch& watch) : watch_(watch) {
    for (const Harvest& harvest : watch.harvests) {
        Bytes ending;
        for (std::uint64_t frame = harvest.frames.end - ending_size(harvest.frames.bytes()) / frame_size;
             frame != harvest.frames.end; ++frame) {
            const ByteView bytes = watch.sinks[harvest.sink].journal.frames_from(frame).first(frame_size);
            ending.insert(ending.end(), bytes.begin(), bytes.end());
        }
        const std::size_t number = endings_.size();
        endings_.emplace_back(hash_of(ending), harvest.task, number);
        unclaimed_labels_.insert(label_of(number));
        if (harvest.frames.bytes() != 0) {
            unclaimed_endings_.insert(endings_.back());
            unclaimed_.insert(number);
        }
    }
}

std::vector<Piece> FrameMatcher::match(FileWindow& file, Extent bytes, const perf::Aux* aux) {
    return aux != nullptr && aux->unformatted ? match_bare(file, bytes, *aux) : Search(*this, file, bytes, aux).run();
}

std::vector<Piece> FrameMatcher::match_bare(FileWindow& file, Extent bytes, const perf::Aux& aux) {
    const std::uint64_t end = bytes.position + bytes.size;
    file.pad_from(end);
    Piece padding{Piece::Kind::Padding, bytes.position};
    while (padding.end() < end && std::ranges::count(file.frame_at(padding.end()), etm4::ignore_packet) == frame_size) {
        padding.size += frame_size;
    }
    std::vector<Piece> pieces;
    if (padding.end() < end) {
        const perf::Aux label = as_journalled(aux, std::span(&padding, 1));
        pieces = Search(*this, file, {padding.end(), round_up(end - padding.end(), frame_size)}, &label).run();
    }
    file.pad_from(std::nullopt);
    if (!pieces.empty() && pieces.back().kind == Piece::Kind::Foreign) {
        pieces.back().size = std::max(end, pieces.back().position) - pieces.back().position;
    }
    std::erase_if(pieces, [](const Piece& piece) { return piece.size == 0; });
    if (padding.size != 0) {
        pieces.insert(pieces.begin(), padding);
    }
    return pieces;
}

FrameMatcher::Label FrameMatcher::label_of(std::size_t harvest) const {
    return {watch_.harvests[harvest].task, watch_.harvests[harvest].frames.bytes(), harvest};
}

std::optional<std::size_t> FrameMatcher::harvest_of(const perf::Aux& aux) const {
    for (const std::size_t from : {next_harvest_, std::size_t{0}}) {
        const auto found = unclaimed_labels_.lower_bound({aux.origin.tid, aux.size, from});
        if (found != unclaimed_labels_.end() && *found <= Label{aux.origin.tid, aux.size, SIZE_MAX}) {
            return std::get<2>(*found);
        }
    }
    return std::nullopt;
}

void FrameMatcher::claim(std::size_t harvest) {
    if (unclaimed_labels_.erase(label_of(harvest)) != 0) {
        unclaimed_endings_.erase(endings_[harvest]);
        unclaimed_.erase(harvest);
        next_harvest_ = harvest + 1;
    }
}

void FrameMatcher::claim(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
        if (piece.harvest) {
            claim(*piece.harvest);
        }
    }
}

std::optional<std::size_t> FrameMatcher::claim_for(const perf::Aux& record, std::span<const Piece> pieces) {
    const perf::Aux aux = as_journalled(record, pieces);
    std::optional<std::size_t> harvest = main_harvest(pieces);
    // A faulty driver may have put another harvest's bytes there, or none.
    if (const std::optional<std::size_t> labelled = aux.truncated ? std::nullopt : harvest_of(aux);
        labelled && (!harvest || watch_.harvests[*harvest].frames.bytes() != aux.size)) {
        harvest = labelled;
    }
    if (const auto empty = unclaimed_labels_.lower_bound({aux.origin.tid, 0, next_harvest_});
        !harvest && !pieces.empty() && empty != unclaimed_labels_.end() &&
        *empty <= Label{aux.origin.tid, 0, SIZE_MAX}) {
        harvest = std::get<2>(*empty);
    }
    if (harvest) {
        claim(*harvest);
    }
    return harvest;
}

bool FrameMatcher::has_unclaimed(std::uint64_t bytes) const {
    return std::ranges::any_of(unclaimed_,
                               [&](std::size_t number) { return watch_.harvests[number].frames.bytes() == bytes; });
}

std::optional<std::size_t> FrameMatcher::harvest_at(std::size_t sink, std::uint64_t frame) const {
    const std::vector<std::size_t>& numbers = watch_.sinks[sink].harvests;
    const auto found = std::ranges::upper_bound(
        numbers, frame, {}, [this](std::size_t number) { return watch_.harvests[number].frames.end; });
    return found != numbers.end() && watch_.harvests[*found].frames.first <= frame ? std::optional(*found)
                                                                                   : std::nullopt;
}

const std::vector<FrameMatcher::IndexEntry>& FrameMatcher::index() {
    constexpr std::uint64_t most_entries = 1U << 18U;
    if (!index_) {
        index_.emplace();
        const std::uint64_t step =
            1 + sum_of(watch_.sinks, [](const SinkWatch::Sink& sink) { return sink.journal.size(); }) / most_entries;
        for (std::uint32_t sink = 0; sink < watch_.sinks.size(); ++sink) {
            FrameJournal& journal = watch_.sinks[sink].journal;
            for (std::uint64_t frame = 0; frame < journal.size(); frame += step) {
                index_->push_back({hash_of(journal.frames_from(frame).first(frame_size)), sink, frame});
            }
        }
        std::sort(index_->begin(), index_->end());
    }
    return *index_;
}

}  // namespace tracefab::guest
