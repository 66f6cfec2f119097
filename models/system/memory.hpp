#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "tracefab/base/batched.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/system/axi_responder.hpp"
#include "tracefab/system/latency_histogram.hpp"
#include "tracefab/system/sparse_memory.hpp"

namespace tracefab {

struct MemoryParams {
    Address base{0x8'8000'0000};
    std::uint64_t size = 6 * gibibyte;
    Time write_latency = nanoseconds(100);
    Time read_latency = nanoseconds(100);
    std::uint32_t seed = 1;
    // Unless it is empty, each takes the place of its latency.
    LatencyHistogram write_histogram{};
    LatencyHistogram read_histogram{};

    static ParameterTable<MemoryParams> table();
    static std::span<const HistogramParameter<MemoryParams>> histograms();
};

/// System memory: one range of a 48-bit address space, with any number of AXI ports that do not contend.
/// An access outside the range gets a decode error. A reset leaves its contents alone.
class Memory final : public Batched, public AxiPorts, private AxiAssurance, private ClockWatcher {
public:
    Memory(const sc_core::sc_module_name& name, const MemoryParams& params, ClockDomain& clock);

    AxiTarget& add_port() override;

    const MemoryParams& params() const { return params_; }
    /// For software, which accounts for its own time.
    SparseMemory& contents() { return contents_; }

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Port : AxiResponder {
        using AxiResponder::AxiResponder;

        // Each port draws its writes and its reads apart, since the order between them depends on the pace.
        std::uint64_t writes_drawn = 0;
        std::uint64_t reads_drawn = 0;
    };

    Cycle step(Cycle cycle) override;
    void on_reset(Loss cause) override;
    void after_clock_change() override { count_latencies(); }
    void count_latencies();

    bool accepts(Address address, std::uint64_t bytes) const override { return holds(address, bytes); }
    bool takes_run(Cycle /*edge*/, std::uint32_t /*beat_size*/) const override { return true; }
    Steadiness steadiness(std::uint32_t /*beat_size*/) const override { return {longest_write_}; }
    Cycle least_read_latency() const override { return shortest_read_; }
    /// The writes of several initiators must be stored in their order.
    bool answers_ahead() const override { return ports_.size() == 1; }
    /// Only an initiator knows that no read of its own will come between its writes, so it alone has them run ahead.
    void answer_through(Cycle last) override;

    bool holds(Address address, std::uint64_t size) const;
    void serve(std::uint32_t port, AxiBurst& burst, Cycle edge);
    [[gnu::noinline]] Cycle draw_latency(std::uint32_t port, bool is_write);

    MemoryParams params_;
    LatencyDistribution write_latencies_;
    LatencyDistribution read_latencies_;
    bool draws_;
    Cycle longest_write_;
    Cycle shortest_read_;
    SparseMemory contents_;
    std::deque<Port> ports_;
    std::uint64_t bytes_written_ = 0;
    std::uint64_t bytes_read_ = 0;
    std::uint64_t errors_ = 0;
};

}  // namespace tracefab
