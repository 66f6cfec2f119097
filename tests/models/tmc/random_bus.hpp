// One or two ETRs on a way to memory with random parameters, tables, clocks and faults.
#pragma once

#include <deque>
#include <random>

#include "models/tmc/dma_bench.hpp"
#include "tracefab/system/smmu.hpp"

namespace tracefab::test {

class RandomBus : public Bench {
public:
    struct Sink {
        ScriptedSource& source;
        Etr& etr;
        Catu* catu = nullptr;
        Pages pages;
    };

    RandomBus(const SchedulerParams& pace, std::uint64_t seed);

    std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
    bool one_in(std::uint32_t count) { return below(count) == 0; }

    /// Queues some trace for each sink, and perhaps asks for a flush.
    void add_traffic();
    /// Writes to some register, whatever the state.
    void poke();
    void request_stop();
    /// Runs until nothing has been answered for far longer than any latency or stall.
    void run_until_quiet();
    /// All that can be seen of it now, but for memory.
    std::string describe_state();
    Bytes buffers();

    std::vector<Sink> sinks;
    std::vector<Component*> parts;
    Ledger ledger;

private:
    ClockDomain& any_clock();
    AxiPorts& add_interconnect(AxiPorts& target);
    void add_sink(AxiPorts& target);
    void program(Sink& sink, Address table, bool is_soc600);

    std::mt19937_64 random_;
    std::mt19937_64 delays_;  ///< Chooses histograms and SMMUs, which add time and no way to hang.
    std::deque<ClockDomain> clocks_;
    MisuseLog misuse_;
    std::optional<Memory> memory_;
    std::deque<Interconnect> buses_;
    std::deque<Smmu> smmus_;
    std::deque<Catu> catus_;
    std::deque<Etr> etrs_;
    std::deque<ScriptedSource> sources_;
};

}  // namespace tracefab::test
