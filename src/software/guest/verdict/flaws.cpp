#include "software/guest/verdict/flaws.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/icl/interval_set.hpp>

#include "host/lists.hpp"
#include "text/wording.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::guest {
namespace {

using FrameSet = boost::icl::interval_set<std::uint64_t, std::less, boost::icl::right_open_interval<std::uint64_t>>;

FrameSet::interval_type interval_of(const FrameSpan& span) {
    return {span.first, span.end};
}

class Inspection {
public:
    Inspection(const KeptFile& file, SinkWatch& watch) : file_(file), watch_(watch), window_(file.path) {}

    std::vector<Flaw> run() {
        for (const KeptBuffer& buffer : file_.buffers) {
            buffer_ = &buffer;
            for (std::span<const Piece> rest = buffer.pieces; !rest.empty();) {
                const std::size_t count = buffer.aux ? rest.size() : pieces_of_one_harvest(rest);
                inspect(rest.first(count));
                rest = rest.subspan(count);
            }
        }
        std::ranges::stable_sort(flaws_, {}, &Flaw::position);
        for (const std::size_t number : file_.dropped) {
            const std::uint64_t bytes = watch_.harvests[number].level;
            flaws_.push_back({Flaw::Kind::LeftOut, file_.name, std::nullopt, bytes, number,
                              fmt::format("{} has no AUX record for the {} of {}", file_.name.string(),
                                          counted(bytes, "byte"), name_of_harvest(number))});
        }
        return std::move(flaws_);
    }

private:
    static bool is_trace(const Piece& piece) { return piece.kind == Piece::Kind::Trace; }
    /// A ring in snapshot mode is saved from wherever it stands, and as often as the user likes.
    bool is_of_snapshot() const { return buffer_->aux && buffer_->aux->overwrite; }

    /// A user may append several dumps to one file.
    static std::size_t pieces_of_one_harvest(std::span<const Piece> pieces) {
        const Piece* first = first_where(pieces, is_trace);
        const Piece* next = first_where(pieces, [first](const Piece& each) {
            return is_trace(each) && first->harvest && each.harvest && each.harvest != first->harvest;
        });
        return next == nullptr ? pieces.size() : next - pieces.data() - (next[-1].kind == Piece::Kind::Barrier ? 1 : 0);
    }

    std::string place_of(std::size_t number, std::uint64_t frame) {
        SinkWatch::Sink& sink = watch_.sinks[number];
        const std::optional<Address> address = sink.journal.address_of(frame);
        return address ? fmt::format("{} wrote at {:#x}", sink.description->name, raw(*address))
                       : fmt::format("{} gave through RRD", sink.description->name);
    }
    std::string name_of_harvest(std::size_t number) const {
        const Harvest& harvest = watch_.harvests[number];
        return fmt::format("the harvest of {} by CPU {} at {}", watch_.sinks[harvest.sink].description->name,
                           raw(harvest.record.cpu), moment_text(harvest.record.time));
    }
    void add(Flaw::Kind kind, std::uint64_t position, std::uint64_t bytes, const std::string& what) {
        const std::string when =
            main_ ? fmt::format(", {} into {}", counted(position - start_, "byte"), name_of_harvest(*main_)) : "";
        flaws_.push_back({kind, file_.name, position, bytes, main_,
                          fmt::format("{} {} (at byte {}{})", file_.name.string(), what, grouped(position), when)});
    }

    void inspect(std::span<const Piece> pieces) {
        main_ = buffer_->aux ? buffer_->harvest : main_harvest(pieces);
        start_ = pieces.front().position;
        FrameSet accounted;
        const Piece* last = nullptr;
        for (const Piece& piece : pieces) {
            if (is_trace(piece)) {
                inspect_trace(piece, last);
                accounted += piece.harvest == main_ ? interval_of(piece.frames()) : FrameSet::interval_type{};
                last = &piece;
            }
            if (is_trace(piece) || piece.kind == Piece::Kind::Padding) {
                continue;
            }
            const std::optional<FrameSpan> replaced = replaced_by(piece, last, pieces);
            accounted += interval_of(replaced.value_or(FrameSpan{}));
            if (piece.kind == Piece::Kind::Foreign) {
                inspect_foreign(piece, replaced);
            } else if (piece.position != start_) {
                add(Flaw::Kind::MisplacedBarrier, piece.position, piece.size, "has a barrier amid its trace");
            }
        }
        if (main_) {
            inspect_extent(pieces, FrameSet(interval_of(watch_.harvests[*main_].frames)) - accounted);
        }
    }

    /// The frames of the main harvest that would lie there, by the trace before it or else after it.
    std::optional<FrameSpan> replaced_by(const Piece& piece, const Piece* last, std::span<const Piece> pieces) const {
        const Piece* guide = last != nullptr ? last : first_where(pieces, is_trace);
        if (guide == nullptr || !main_ || guide->harvest != main_) {
            return std::nullopt;
        }
        const FrameSpan& all = watch_.harvests[*main_].frames;
        const auto frame_at = [&](std::uint64_t position) {
            const std::uint64_t byte = guide->frame * frame_size + position;
            return std::clamp((byte - std::min(byte, guide->position)) / frame_size, all.first, all.end);
        };
        const FrameSpan span{frame_at(piece.position), frame_at(piece.end())};
        return span.bytes() != 0 ? std::optional(span) : std::nullopt;
    }

    void inspect_foreign(const Piece& piece, const std::optional<FrameSpan>& replaced) {
        const std::uint64_t size = std::min(piece.size, 4 * kibibyte);
        const ByteView sample = window_.from(piece.position, size).first(size);
        const bool is_even = std::ranges::count(sample, sample.front()) == std::ssize(sample);
        add(Flaw::Kind::Foreign, piece.position, piece.size,
            fmt::format(
                "has {}{} that no tracer made{}", counted(piece.size, "byte"),
                is_even ? fmt::format(" of {:#04x}", sample.front()) : "",
                replaced ? ", in place of what " + place_of(watch_.harvests[*main_].sink, replaced->first) : ""));
    }

    void inspect_trace(const Piece& piece, const Piece* last) {
        const std::string source = place_of(piece.sink, piece.frame);
        if (const std::uint64_t shift = (piece.position - buffer_->bytes.position) % frame_size; shift != 0) {
            add(Flaw::Kind::Misaligned, piece.position, piece.size,
                fmt::format("has {} of frames {} off their boundaries, from what {}", counted(piece.size, "byte"),
                            counted(shift, "byte"), source));
        }
        FrameSet& seen = seen_[piece.sink];
        if (const std::uint64_t again = boost::icl::length(seen & interval_of(piece.frames())) * frame_size;
            again != 0 && !is_of_snapshot()) {
            add(Flaw::Kind::Repeated, piece.position, again,
                fmt::format("repeats {} from what {}", counted(again, "byte"), source));
        } else if (piece.harvest != main_ || !main_ ||
                   (last != nullptr && last->harvest == main_ && piece.frame < last->frames().end)) {
            add(Flaw::Kind::OutOfOrder, piece.position, piece.size,
                fmt::format("has {} {}, from what {}", counted(piece.size, "byte"),
                            piece.harvest == main_ && main_ ? "out of order" : "from outside the harvest", source));
        }
        seen += interval_of(piece.frames());
    }

    /// A driver may drop the oldest trace, provided that it says so.
    void inspect_extent(std::span<const Piece> pieces, const FrameSet& lacking) {
        const Harvest& harvest = watch_.harvests[*main_];
        // A ring in snapshot mode takes a harvest of any size, though the file may have only its end.
        const bool is_flagged =
            buffer_->aux && (buffer_->aux->truncated || (is_of_snapshot() && buffer_->aux->size >= harvest.level));
        bool lacks_oldest = harvest.bytes_left_behind() != 0;
        if (lacks_oldest && !is_flagged) {
            add(Flaw::Kind::LeftOut, start_, harvest.bytes_left_behind(),
                fmt::format("lacks {} that the driver never read out, of {}{}",
                            counted(harvest.bytes_left_behind(), "byte"), grouped(harvest.level), unflagged()));
        }
        for (const auto& interval : lacking) {
            const FrameSpan span{interval.lower(), interval.upper()};
            const bool is_oldest = span.first == harvest.frames.first;
            lacks_oldest |= is_oldest;
            if (!is_oldest || !is_flagged) {
                add_lack(pieces, span);
            }
        }
        if (harvest.is_bare && buffer_->aux) {
            inspect_flags_of_bare(*buffer_->aux, lacks_oldest);
        } else {
            inspect_signs_of_loss(pieces.front().kind == Piece::Kind::Barrier, lacks_oldest, is_flagged);
        }
    }

    void inspect_flags_of_bare(const perf::Aux& aux, bool lacks_oldest) {
        const Harvest& harvest = watch_.harvests[*main_];
        const auto note = [this](const char* what) { add(Flaw::Kind::Misdescribed, start_, 0, what); };
        if (!aux.unformatted) {
            note("has a TRBE's trace, but does not say that it has no frames");
        }
        if (harvest.was_full && !aux.collision && !aux.truncated) {
            note("is not flagged COLLISION, though the TRBE had filled and stopped");
        } else if (!harvest.was_full && !lacks_oldest && (aux.collision || aux.truncated)) {
            note(aux.collision ? "is flagged COLLISION, though the TRBE had not filled"
                               : "is flagged TRUNCATED, though nothing was lost");
        }
    }

    std::string unflagged() const {
        return buffer_->aux && !buffer_->aux->unformatted ? ", and is not flagged TRUNCATED" : "";
    }

    void add_lack(std::span<const Piece> pieces, const FrameSpan& span) {
        const Harvest& harvest = watch_.harvests[*main_];
        const Piece* before = first_where(
            pieces, [&](const Piece& each) { return each.harvest == main_ && each.frames().end == span.first; });
        const bool is_oldest = span.first == harvest.frames.first;
        const bool is_newest = span.end == harvest.frames.end;
        add(Flaw::Kind::LeftOut,
            before != nullptr ? before->end()
            : is_newest       ? pieces.back().end()
                              : start_,
            span.bytes(),
            fmt::format("lacks {}{} of {}, from what {}{}",
                        is_oldest && is_newest ? "all "
                        : is_oldest            ? "the first "
                        : is_newest            ? "the last "
                                               : "",
                        counted(span.bytes(), "byte"), grouped(harvest.frames.bytes()),
                        place_of(harvest.sink, span.first), is_oldest && !is_newest ? unflagged() : ""));
    }

    /// The barrier and the flag must be there after a loss, and only then.
    void inspect_signs_of_loss(bool has_barrier, bool lacks_oldest, bool is_flagged) {
        const Harvest& harvest = watch_.harvests[*main_];
        if (has_barrier && !lacks_oldest && !harvest.was_full) {
            add(Flaw::Kind::MisplacedBarrier, start_, frame_size, "has a barrier over trace, though nothing was lost");
        } else if (!has_barrier && (harvest.was_full || (lacks_oldest && is_flagged)) && !is_of_snapshot()) {
            add(Flaw::Kind::MissingBarrier, start_, 0, "has no barrier where it goes on after a loss");
        }
        if (!has_barrier && !lacks_oldest && !harvest.was_full && buffer_->aux && buffer_->aux->truncated) {
            add(Flaw::Kind::Misdescribed, start_, 0, "is flagged TRUNCATED, though nothing was lost");
        }
        if (!harvest.is_formatted) {
            add(Flaw::Kind::Misdescribed, start_, 0, "has no frames, since the sink's FFCR had its formatter off");
        }
        if (harvest.was_full && buffer_->aux && !is_flagged) {
            add(Flaw::Kind::LeftOut, start_, 0, "lacks what the sink overwrote when it wrapped" + unflagged());
        }
    }

    const KeptFile& file_;
    SinkWatch& watch_;
    FileWindow window_;
    std::map<std::size_t, FrameSet> seen_;  ///< By sink.
    const KeptBuffer* buffer_ = nullptr;
    std::optional<std::size_t> main_;  ///< The harvest that the pieces at hand should be.
    std::uint64_t start_ = 0;          ///< Of those.
    std::vector<Flaw> flaws_;
};

}  // namespace

Json Flaw::json() const {
    // In the order of Kind.
    static constexpr std::array names{"foreign",           "repeated",        "out_of_order", "misaligned", "left_out",
                                      "misplaced_barrier", "missing_barrier", "misdescribed", "damaged"};
    return Json::object()
        .add("kind", names.at(raw(kind)))
        .add("file", file)
        .add("offset", position ? Json(*position) : Json())
        .add("bytes", bytes)
        .add("harvest", harvest ? Json(*harvest) : Json())
        .add("text", text);
}

std::vector<Flaw> flaws_of_trace(const KeptFile& file, SinkWatch& watch) {
    if (file.is_damaged) {
        return {{.kind = Flaw::Kind::Damaged, .file = file.name, .text = file.why_unreadable}};
    }
    return file.why_unreadable.empty() ? Inspection(file, watch).run() : std::vector<Flaw>{};
}

std::vector<Flaw> flaws_of_description(const KeptFile& file, const Chronicle::Origins& origins) {
    constexpr std::uint32_t shapes_packets =
        mask_of(etm4::branch_broadcast, etm4::cycle_counting, etm4::trace_context_id, etm4::trace_vmid,
                etm4::timestamping, etm4::return_stack);
    std::map<CpuId, Etm4Registers> described;
    for (const auto& [sink, sources] : file.perf->sources()) {
        for (const TraceSource& source : sources) {
            described[source.cpu] = source.registers;
        }
    }
    std::set<std::string> texts;
    const perf::Event& event = file.perf->event();
    for (const Chronicle::Setup* setup : origins.setups) {
        const auto compare = [&](const char* what, std::uint32_t said, std::uint32_t real) {
            if (said != real) {
                texts.insert(fmt::format("gives CPU {} the {} {:#x}, but its ETM had {:#x}", raw(setup->source.cpu),
                                         what, said, real));
            }
        };
        const Etm4Registers& real = setup->source.registers;
        if (const auto said = described.find(setup->source.cpu); said == described.end()) {
            texts.insert(fmt::format("has trace of CPU {}, but no trace ID for it", raw(setup->source.cpu)));
        } else {
            compare("trace ID", raw(said->second.trace_id()), raw(real.trace_id()));
            compare("TRCCONFIGR options", said->second.trcconfigr & shapes_packets, real.trcconfigr & shapes_packets);
        }
        if ((setup->excludes_user && !event.exclude_user) || (setup->excludes_kernel && !event.exclude_kernel)) {
            texts.insert(fmt::format("asks for a level that {} of CPU {} excluded",
                                     real.is_ete() ? "TRCVICTLR or TRFCR" : "TRCVICTLR", raw(setup->source.cpu)));
        }
    }
    if (event.exclude_kernel && !origins.code.kernel_epochs.empty()) {
        texts.insert("has trace of the kernel, which its event excludes");
    }
    if (event.exclude_user && !origins.code.tasks.empty()) {
        texts.insert("has trace of user code, which its event excludes");
    }
    return list_of(texts, [&file](const std::string& text) {
        return Flaw{.kind = Flaw::Kind::Misdescribed, .file = file.name, .text = file.name.string() + " " + text};
    });
}

}  // namespace tracefab::guest
