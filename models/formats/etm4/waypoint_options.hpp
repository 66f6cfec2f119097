#pragma once

#include <cstdint>

#include "tracefab/formats/etm4/compressor.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::etm4 {

/// The two ways of reporting waypoints that only some tracers have. As a Compressor's, its calls write at `next`, and
/// return the end of their packets.
///
/// A source address stands for branches that were not taken, and the taken one after them. A tracer that speculates
/// also sends atoms that it later takes back, and tells the decoder when the others are final. Those come from a seed,
/// since no CPU is simulated that could take a wrong path.
class WaypointOptions {
public:
    struct Settings {
        bool source_addresses = false;
        std::uint32_t speculation_depth = 0;
        std::uint32_t seed = 0;
    };

    WaypointOptions() = default;
    explicit WaypointOptions(const Settings& settings) : settings_(settings), random_(settings.seed) {}

    bool has_any() const { return settings_.source_addresses || settings_.speculation_depth != 0; }

    /// In place of the block's atom.
    std::uint8_t* waypoint(Compressor& packets, std::uint8_t* next, const Block& block);
    /// Gives the compressor the atoms that wait for a source address.
    std::uint8_t* release(Compressor& packets, std::uint8_t* next);
    /// The same, and commits all that has been sent.
    std::uint8_t* resolve(Compressor& packets, std::uint8_t* next);
    void note_exception() { add_elements(1); }
    /// A decoder takes the top of its return stack only at an atom.
    void note_implied_target() { needs_atom_ = true; }

private:
    std::uint8_t* atom(Compressor& packets, std::uint8_t* next, bool taken);
    std::uint8_t* speculate(Compressor& packets, std::uint8_t* next, const Block& block);
    std::uint8_t* commit_some(Compressor& packets, std::uint8_t* next);
    std::uint8_t* commit(Compressor& packets, std::uint8_t* next, std::uint32_t count);
    void add_elements(std::uint32_t count);
    /// A number below `bound`.
    std::uint32_t draw(std::uint32_t bound);

    Settings settings_;
    std::uint32_t held_ = 0;  ///< Branches that were not taken.
    bool needs_atom_ = false;
    std::uint32_t uncommitted_ = 0;
    std::uint64_t random_ = 0;
};

}  // namespace tracefab::etm4
