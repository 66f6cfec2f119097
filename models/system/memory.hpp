#pragma once

#include <cstdint>
#include <deque>

#include "tracefab/base/batched.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/system/axi_responder.hpp"
#include "tracefab/system/sparse_memory.hpp"

namespace tracefab {

struct MemoryParams {
    Address base{0x8'8000'0000};
    std::uint64_t size = 6 * gibibyte;
    Time write_latency = nanoseconds(100);
    Time read_latency = nanoseconds(100);

    static ParameterTable<MemoryParams> table();
};

/// System memory: one range of a 48-bit address space, with any number of AXI ports that do not contend.
/// An access outside the range gets a decode error.
class Memory final : public Batched, public AxiPorts {
public:
    Memory(const sc_core::sc_module_name& name, const MemoryParams& params, ClockDomain& clock);

    AxiTarget& add_port() override;

    const MemoryParams& params() const { return params_; }
    /// For software, which accounts for its own time.
    SparseMemory& contents() { return contents_; }

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    void end_of_elaboration() override;
    Cycle step(Cycle cycle) override;
    /// Only an initiator knows that no read of its own will come between its writes, so it alone has them run ahead.
    bool holds(Address address, std::uint64_t size) const;
    void serve(AxiResponder& port, AxiBurst& burst, Cycle edge);

    MemoryParams params_;
    Cycle write_latency_;
    Cycle read_latency_;
    SparseMemory contents_;
    std::deque<AxiResponder> ports_;
    std::uint64_t bytes_written_ = 0;
    std::uint64_t bytes_read_ = 0;
    std::uint64_t errors_ = 0;
};

}  // namespace tracefab
