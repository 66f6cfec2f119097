// The values that --vary and --find give to a knob.
#pragma once

#include <cstdint>
#include <vector>

#include "batch/sweep/knob.hpp"

namespace tracefab::sweep {

inline constexpr std::uint64_t most_points = 100'000;

/// The refusal of a sweep that could have `count` points.
InputError too_many_points(const Place& place, double count);

/// Rising amounts, each a fixed step or a fixed factor above the one before.
class Ladder {
public:
    /// What the step is if none is written, and the knob is not bound to powers of two.
    enum class Spacing : std::uint8_t { Round, Finest };

    /// From FROM..TO[:STEP]. Throws InputError.
    Ladder(const Knob& knob, const Json& range, Spacing spacing);

    /// The index of the last rung.
    std::uint64_t top() const { return top_; }
    std::uint64_t operator[](std::uint64_t rung) const;

private:
    void choose_step(const Knob& knob, std::uint64_t last, Spacing spacing);
    void read_step(const Knob& knob, const Json& step);

    std::uint64_t first_ = 0;
    std::uint64_t step_ = 0;
    std::uint64_t factor_ = 0;  ///< Zero if there is a step.
    std::uint64_t top_ = 0;
};

/// Whether the argument of --vary is platform=NAME,...
bool varies_platform(const Json& argument);

struct Axis {
    /// From PATH=ITEM,..., where an item is a value or a range.
    Axis(const Json& argument, const RunConfig& config, Platforms platforms);

    Knob knob;
    std::vector<Value> values;
};

struct SearchAxis {
    /// From PATH=LO..HI[:STEP].
    SearchAxis(const Json& argument, const RunConfig& config, Platforms platforms);

    Value value(std::uint64_t rung) const { return knob.value(ladder[rung], place); }

    Place place;
    Knob knob;
    Ladder ladder;
};

}  // namespace tracefab::sweep
