#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "software/linux/perf/files.hpp"

namespace tracefab::os {

/// The AUX rings of a session, and its leases on the sinks that fill them. Each is made when it is first needed, and
/// it is an InputError if memory is short.
class Rings {
public:
    Rings(LinuxMachine& machine, CoresightBus& devices, const PerfPlan& plan)
        : machine_(machine), devices_(devices), plan_(plan) {}

    AuxRing& ring_for(const Path& path);
    SinkLease& lease_for(const Path& path, RingHandles& handles);

    /// Notes what is to be saved of the rings as they are now, and returns how many bytes that is.
    std::uint64_t look(ToolParams::SnapshotCopy rule);
    /// Saves that, and returns the numbers of the rings that had any.
    std::vector<std::uint32_t> save(PerfFiles& files);
    void free();

    bool several_have_trace() const;
    bool share_a_sink() const { return leases_.size() < rings_.size(); }

private:
    struct Ring {
        AuxRing aux;
        RingCopy seen;
    };

    std::optional<SinkLease> lease_ring(const Path& path);
    InputError no_room(const Path& path) const;

    LinuxMachine& machine_;
    CoresightBus& devices_;
    const PerfPlan& plan_;
    std::map<std::uint32_t, Ring> rings_;
    std::map<std::string, SinkLease> leases_;
};

}  // namespace tracefab::os
