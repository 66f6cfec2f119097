#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "machine/delivery/snapshot_output.hpp"
#include "machine/pin_probe.hpp"
#include "software/linux/coresight/bus.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

/// What the user wrote.
struct SysfsRequest {
    Json sink;
    std::vector<Json> sources;  ///< If there are none, every source that reaches the sink.
    std::optional<Json> buffer_size;
};

/// The same, checked against the platform.
struct SysfsPlan {
    std::vector<Path> paths;
    std::optional<std::uint64_t> buffer_size;
    Place buffer_place;
    std::vector<std::string> warnings;

    /// The name of the file for the bytes on the pins, if the sink is a TPIU.
    std::optional<std::string> pins_file() const;
};

SysfsPlan plan_sysfs(const PlatformDescription& firmware, const SysfsRequest& request, const DriverParams& driver,
                     const OsParams& os);

/// Enables a sink and its sources through sysfs, runs the workload, disables them and reads the sink's device file.
class SysfsSession final : public Session {
public:
    /// `port` is the sink, if that is a TPIU.
    SysfsSession(LinuxMachine& machine, CoresightBus& devices, SysfsPlan plan, TaskId task,
                 const std::filesystem::path& out, Tpiu* port);

    void begin(Processor& cpu, const Task& first, const Mapping& kernel) override;
    void end(Processor& cpu) override;
    void task_mapped(Processor& /*cpu*/, const Task& task, const Mapping& mapping) override;
    void cpu_goes_down(Processor& cpu) override;
    void cpu_comes_up(Processor& cpu) override;
    std::optional<Coverage> coverage(CpuId cpu, Privilege privilege) const override;

private:
    Sink& sink() const { return devices_.sink(plan_.paths.front()); }
    bool enable_source(Processor& cpu, const Path& path);
    /// These two run on the path's own CPU.
    bool start_source(Processor& cpu, const Path& path);
    void stop_source(Processor& cpu, const Path& path);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    SysfsPlan plan_;
    TraceOptions options_;
    SnapshotOutput snapshot_;
    KnownMappings mappings_;
    FrameDelivery delivery_;
    std::optional<FileWriter> pins_;
    std::optional<PinProbe> probe_;
    SinkLease lease_;
    std::map<CpuId, Coverage> coverage_;
    std::map<CpuId, const Path*> open_paths_;
};

}  // namespace tracefab::os
