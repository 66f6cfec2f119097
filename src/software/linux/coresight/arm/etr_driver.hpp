#pragma once

#include <vector>

#include "software/linux/coresight/arm/catu_driver.hpp"
#include "software/linux/coresight/arm/etr_buffer.hpp"
#include "software/linux/coresight/arm/tmc_driver.hpp"

namespace tracefab::os {

/// An ETR with a buffer of its own, from which perf's ring is filled by copying; or one that writes into that ring.
class EtrDriver final : public TmcDriver {
public:
    EtrDriver(LinuxMachine& machine, const ComponentDescription& description);

    void probe(Processor& cpu) override;
    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> size) override;
    std::optional<SinkLease> lease_for_perf(std::uint64_t ring_size) override;
    std::variant<SinkLease, std::string> lease_ring(const Buffer& ring, bool is_capped) override;
    std::optional<std::string> allocation_fault() const override { return allocation_fault_; }

private:
    static constexpr std::string_view not_ready = "Failed to enable : TMC not ready";

    /// What the firmware gives as arm,buffer-size, or else the default.
    std::uint64_t usual_size() const;
    bool is_soc600() const { return part() == tmc::soc600_etr_part; }
    bool may_scatter() const;
    /// In the order in which Linux tries them.
    std::vector<EtrBuffer::Mode> modes_for(std::uint64_t size) const;
    unsigned address_width(EtrBuffer::Mode mode) const;
    std::optional<SinkLease> allocate(std::uint64_t size) override;
    void record(const EtrBuffer& granted, bool is_ring) const;
    bool start_capture(Processor& cpu) override;
    bool rearm_capture(Processor& cpu) override;
    void program(Processor& cpu);
    void stop_capture(Processor& cpu) override;
    Harvest collect(Processor& cpu, const BufferPart& space) override;
    /// Leaves in order, from the window's start on, what the ETR wrote there.
    Harvest collect_in_place(Harvest extent) const;
    Time copy_time(std::uint64_t size) const override;
    const EtrBuffer& buffer() const { return lease().memory; }
    /// Reads from the stopped hardware what the buffer holds.
    Harvest read_extent(Processor& cpu);
    std::optional<std::uint64_t> offset_of(Processor& cpu, std::string_view name, Address pointer) const;

    std::optional<CatuDriver> catu_;
    std::optional<std::string> allocation_fault_;
    bool has_warned_ = false;
};

}  // namespace tracefab::os
