// What happened on each link of a fabric, and on which edge.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "rtl/twin/stimulus.hpp"

namespace tracefab::test {

/// The places that are watched. Sources, the replicator's outputs and sinks are numbered from theirs.
namespace place {
inline constexpr unsigned source = 0;
inline constexpr unsigned funnel = source + twin_sources;
inline constexpr unsigned etf = funnel + 1;
inline constexpr unsigned replicator = etf + 1;
inline constexpr unsigned sink = replicator + twin_sinks;
inline constexpr unsigned axi = sink + twin_sinks;  ///< Its five channels, in the order of AxiChannel.
inline constexpr unsigned status = axi + 5;
inline constexpr unsigned write_pointer = status + 1;
inline constexpr unsigned memory = write_pointer + 1;
inline constexpr unsigned count = memory + 1;
}  // namespace place

enum class Signal : std::uint8_t { Transfer, FlushDone, SyncRequest, Value };

class LinkLog {
public:
    enum class Depth : std::uint8_t {
        Digest,  ///< Only a hash of what happens at the sources and sinks.
        Whole,   ///< Every event, on the links inside too.
    };

    explicit LinkLog(Depth depth) : depth_(depth) {}

    bool is_whole() const { return depth_ == Depth::Whole; }
    [[gnu::always_inline]] void add(unsigned where, Signal signal, Cycle cycle, const Word& word = {}) {
        Track& track = tracks_[where][raw(signal)];
        ++track.count;
        track.digest = (track.digest ^ cycle.count()) * 0x9E3779B97F4A7C15ULL + word.data + word.size + raw(word.id);
        if (is_whole()) [[unlikely]] {
            keep(track, {cycle, word});
        }
    }
    /// For what is no ATB beat. It is kept at either depth.
    void add_value(unsigned where, Cycle cycle, std::uint64_t value) {
        Track& track = tracks_[where][raw(Signal::Value)];
        ++track.count;
        keep(track, {.cycle = cycle, .value = value});
    }
    std::uint64_t count(unsigned where, Signal signal) const { return tracks_[where][raw(signal)].count; }

    /// The earliest difference, in words; empty if there is none.
    friend std::string first_difference(const LinkLog& model, const LinkLog& twin);

private:
    struct Event {
        Cycle cycle;
        Word word;
        std::uint64_t value = 0;

        bool operator==(const Event&) const = default;
    };
    struct Track {
        std::uint64_t count = 0;
        std::uint64_t digest = 0;
        std::vector<Event> events;
    };
    static constexpr unsigned signals = 4;

    static void keep(Track& track, const Event& event);

    Depth depth_;
    std::array<std::array<Track, signals>, place::count> tracks_;
};

}  // namespace tracefab::test
