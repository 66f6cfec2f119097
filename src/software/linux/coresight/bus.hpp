#pragma once

#include <memory>
#include <set>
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
    void disable_path(Processor& cpu, const Path& path) {
        disable_from(cpu, path, broken_paths_.erase(&path) != 0 ? path.links.size() : 0);
    }
    /// On the source's own CPU. The path must last from one to the other.
    bool enable_source(Processor& cpu, const Path& path, const TraceOptions& options);
    void disable_source(Processor& cpu, const Path& path);

    /// Runtime PM: a session holds the devices of its paths from its beginning to its end.
    void hold(std::span<const Path> paths) const { each_device(paths, &PowerControl::acquire); }
    void let_go(std::span<const Path> paths) const { each_device(paths, &PowerControl::release); }

    /// Before and after a state in which the CPU's core may lose its power. False forbids that state.
    bool enter_idle(Processor& cpu);
    void exit_idle(Processor& cpu);
    void cpu_goes_down(Processor& cpu) const;

    Device& driver_of(const ComponentDescription& component) const;

private:
    void disable_from(Processor& cpu, const Path& path, std::size_t first_link) const;
    /// Returns how many of the links, from the source's end, are still not enabled.
    std::size_t enable_links(Processor& cpu, const Path& path) const;
    void disable_links(Processor& cpu, std::span<const PathLink> links) const;
    using PowerCall = void (PowerControl::*)(const ComponentDescription&);
    void each_device(std::span<const Path> paths, PowerCall call) const;
    void with_helper(const ComponentDescription& device, PowerCall call) const;
    SourceDriver* source_on(const Processor& cpu) const;
    /// That of the CPU's source, if it is in use and is to be saved.
    const Path* path_to_save(const Processor& cpu) const;

    const PlatformDescription& firmware_;
    PowerControl& power_;
    bool closes_paths_in_idle_;
    Records& records_;
    std::vector<std::unique_ptr<Device>> drivers_;  ///< In the order of the firmware's components.
    std::vector<const Path*> running_paths_;        ///< By CPU; null while its source is not in use.
    std::set<const Path*> broken_paths_;            ///< Their links did not come back after an idle state.
};

}  // namespace tracefab::os
