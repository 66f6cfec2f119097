#pragma once

#include <deque>
#include <memory>
#include <random>
#include <set>
#include <vector>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "tracefab/base/bus/atb_checker.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/replicator.hpp"

namespace tracefab::test {

/// Sources joined to sinks by every kind of link, on several clocks, with a checker on each ATB.
/// Everything about it follows from the seed.
class RandomFabric : public Bench {
public:
    struct Source {
        ScriptedSource* module = nullptr;
        TraceId id{};
    };
    struct Sink {
        RecordingSink* module = nullptr;
        std::set<TraceId> ids;  ///< What reaches it, as the fabric is first programmed.
    };

    RandomFabric(std::uint64_t seed, const SchedulerParams& pace);

    /// A number from `low` to `high`, both included.
    unsigned pick(std::size_t low, std::size_t high) {
        return static_cast<unsigned>(low + random_() % (high - low + 1));
    }

    Ledger ledger;
    std::vector<Source> sources;
    std::vector<Sink> sinks;
    std::vector<Funnel*> funnels;          ///< The programmable ones.
    std::vector<Replicator*> replicators;  ///< The programmable ones.
    std::vector<Component*> components;
    std::vector<AtbChecker*> checkers;

private:
    /// An output that leads nowhere yet.
    struct End {
        AtbOutput* port = nullptr;
        ClockDomain* clock = nullptr;
        unsigned width = 32;
        std::set<TraceId> ids;
        std::set<TraceId> unfiltered_ids;  ///< What could reach it, whatever the filters become.
    };

    template <class Module, class... Arguments>
    Module& make(Arguments&&... arguments);
    ClockDomain& pick_clock() { return clocks_[pick(0, clocks_.size() - 1)]; }
    End take_end();
    void connect(const End& end, AtbInput& input);
    template <class Bridge>
    End through(End end, Bridge& bridge);
    End on_clock(const End& end, ClockDomain& target);
    End at_width(const End& end, unsigned width);
    void add_link();
    void add_funnel(End first);
    void add_replicator(const End& end);

    std::mt19937_64 random_;
    std::deque<ClockDomain> clocks_;
    std::vector<std::unique_ptr<sc_core::sc_module>> modules_;
    std::vector<End> ends_;
};

}  // namespace tracefab::test
