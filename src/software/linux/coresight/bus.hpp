#pragma once

#include <memory>
#include <span>
#include <vector>

#include "files/snapshot/writer.hpp"
#include "software/linux/coresight/paths.hpp"
#include "software/linux/coresight/sink.hpp"
#include "software/linux/coresight/source_driver.hpp"

namespace tracefab::os {

/// A driver for each component, and the order in which a path's are enabled and disabled.
class CoresightBus {
public:
    explicit CoresightBus(LinuxMachine& machine);

    void probe(Processor& cpu);

    SourceDriver& source(const Path& path) const { return dynamic_cast<SourceDriver&>(driver_of(*path.source)); }
    Sink& sink(const Path& path) const { return dynamic_cast<Sink&>(driver_of(*path.sink)); }

    TraceSource describe(const Path& path, const TraceOptions& options) const;
    std::vector<TraceSource> describe(std::span<const Path> paths, const TraceOptions& options) const;
    /// The form in which the path's sink gives its trace.
    SnapshotWriter::Input form_of(const Path& path) const;

    /// The sink first, then the links towards the source, which is left to the caller. A failure is undone.
    bool enable_path(Processor& cpu, const Path& path, SinkLease& lease) const;
    /// The links towards the sink, then the sink.
    void disable_path(Processor& cpu, const Path& path) const { disable_from(cpu, path, 0); }

    Device& driver_of(const ComponentDescription& component) const;

private:
    void disable_from(Processor& cpu, const Path& path, std::size_t first_link) const;

    const PlatformDescription& firmware_;
    Records& records_;
    std::vector<std::unique_ptr<Device>> drivers_;  ///< In the order of the firmware's components.
};

}  // namespace tracefab::os
