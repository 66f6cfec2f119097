#pragma once

#include <string>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::html {

/// From time to pixels. A long stretch in which nothing of interest happens takes only a few.
class TimeAxis {
public:
    struct Span {
        Time start;
        Time end;
    };

    struct Piece {
        Span span;
        bool is_squeezed = false;
        double left = 0;
        double right = 0;
    };

    struct Tick {
        double x = 0;
        std::string label;
    };

    TimeAxis(std::vector<Span> busy, Time end, double left, double right);

    double x_of(Time time) const;
    const std::vector<Piece>& pieces() const { return pieces_; }
    /// At round times, far enough apart for their labels.
    std::vector<Tick> ticks() const;

private:
    void find_pieces(std::vector<Span> busy, Time end);

    std::vector<Piece> pieces_;
    Time per_tick_;
};

}  // namespace tracefab::html
