#include "report/html/time_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/wording.hpp"

namespace tracefab::html {
namespace {

constexpr double squeezed_width = 16;
constexpr double least_tick_distance = 95;
constexpr std::size_t most_squeezed = 6;

/// The first of 1, 2, 5, 10 ns and so on that is at least so long.
Time round_step(double picoseconds) {
    for (Time decade = nanoseconds(1);; decade = decade * 10) {
        for (const std::uint64_t factor : {1, 2, 5}) {
            if (static_cast<double>((decade * factor).count()) >= picoseconds) {
                return decade * factor;
            }
        }
    }
}

/// With as many figures as the time has.
std::string tick_label(Time time, Time end) {
    static constexpr std::array<std::pair<Time, std::string_view>, 3> units{
        {{seconds(1), "s"}, {milliseconds(1), "ms"}, {microseconds(1), "us"}}};
    for (const auto& [unit, name] : units) {
        if (end >= unit) {
            return fmt::format("{} {}", share_of(time.count(), unit.count()), name);
        }
    }
    return fmt::format("{} ns", whole_nanoseconds(time));
}

Time length_of(const TimeAxis::Span& span) {
    return span.end - span.start;
}

}  // namespace

TimeAxis::TimeAxis(std::vector<Span> busy, Time end, double left, double right) {
    find_pieces(std::move(busy), std::max(end, nanoseconds(1)));
    Time shown;
    double room = right - left;
    for (const Piece& piece : pieces_) {
        shown += piece.is_squeezed ? Time{} : length_of(piece.span);
        room -= piece.is_squeezed ? squeezed_width : 0;
    }
    for (Piece& piece : pieces_) {
        piece.left = left;
        left += piece.is_squeezed ? squeezed_width : room * share_of(length_of(piece.span).count(), shown.count());
        piece.right = left;
    }
    per_tick_ = round_step(static_cast<double>(shown.count()) * least_tick_distance / room);
}

void TimeAxis::find_pieces(std::vector<Span> busy, Time end) {
    std::ranges::sort(busy, {}, &Span::start);
    std::vector<Span> lulls;
    Time reached;
    busy.push_back({end, end});
    for (const Span& span : busy) {
        if (const Time start = std::min(span.start, end); start > reached) {
            lulls.push_back({reached, start});
        }
        reached = std::max(reached, span.end);
    }
    // The longest go first, for as long as each would take a fifth of the picture. The last lull may be all there is.
    std::ranges::stable_sort(lulls, std::greater{}, length_of);
    Time rest = end;
    std::size_t count = 0;
    for (; count < std::min(lulls.size(), most_squeezed) && length_of(lulls[count]) < rest &&
           length_of(lulls[count]).count() > rest.count() / 5;
         ++count) {
        rest = rest - length_of(lulls[count]);
    }
    lulls.resize(count);
    std::ranges::sort(lulls, {}, &Span::start);
    const Time leeway{rest.count() / 50};
    Time from;
    for (const Span& lull : lulls) {
        const Span squeezed{lull.start == Time{} ? lull.start : lull.start + leeway,
                            lull.end == end ? end : lull.end - leeway};
        pieces_.push_back({{from, squeezed.start}});
        pieces_.push_back({squeezed, true});
        from = squeezed.end;
    }
    pieces_.push_back({{from, end}});
    std::erase_if(pieces_, [](const Piece& piece) { return piece.span.start == piece.span.end; });
}

double TimeAxis::x_of(Time time) const {
    const auto piece = std::ranges::find_if(pieces_, [time](const Piece& each) { return time < each.span.end; });
    if (piece == pieces_.end()) {
        return pieces_.back().right;
    }
    return piece->left +
           (piece->right - piece->left) * share_of((time - piece->span.start).count(), length_of(piece->span).count());
}

std::vector<TimeAxis::Tick> TimeAxis::ticks() const {
    std::vector<Tick> all;
    const auto add = [&](Time time, Time unit_of) {
        if (all.empty() || x_of(time) - all.back().x >= least_tick_distance * 0.7) {
            all.push_back({x_of(time), tick_label(time, unit_of)});
        }
    };
    for (const Piece& piece : pieces_) {
        for (Time time{round_up(piece.span.start.count(), per_tick_.count())};
             !piece.is_squeezed && time <= piece.span.end; time += per_tick_) {
            add(time, piece.span.end);
        }
    }
    return all;
}

}  // namespace tracefab::html
