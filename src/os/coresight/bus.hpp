#pragma once

#include <memory>
#include <vector>

#include "os/coresight/etm4_driver.hpp"
#include "os/coresight/paths.hpp"
#include "os/coresight/sink.hpp"

namespace tracefab::os {

/// A driver for each component, and the order in which a path's are enabled and disabled.
class CoresightBus {
public:
    explicit CoresightBus(Machine& machine);

    void probe(Processor& cpu);

    Etm4Driver& source(const Path& path) const { return dynamic_cast<Etm4Driver&>(driver_of(*path.source)); }
    Sink& sink(const Path& path) const { return dynamic_cast<Sink&>(driver_of(*path.sink)); }

    /// The sink first, then the links towards the source, which is left to the caller. A failure is undone.
    bool enable_path(Processor& cpu, const Path& path, SinkLease& lease) const;
    /// The links towards the sink, then the sink.
    void disable_path(Processor& cpu, const Path& path) const { disable_from(cpu, path, 0); }

private:
    Device& driver_of(const ComponentDescription& component) const;
    void disable_from(Processor& cpu, const Path& path, std::size_t first_link) const;

    const PlatformDescription& firmware_;
    Records& records_;
    std::vector<std::unique_ptr<Device>> drivers_;  ///< In the order of the firmware's components.
};

}  // namespace tracefab::os
