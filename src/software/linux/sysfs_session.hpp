#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "files/recording/reader.hpp"
#include "machine/delivery/message_file.hpp"
#include "machine/delivery/snapshot_output.hpp"
#include "machine/pin_probe.hpp"
#include "software/linux/coresight/bus.hpp"
#include "software/linux/flush_trigger.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

class StmDriver;

/// What the user wrote.
struct SysfsRequest {
    Json sink;
    std::vector<Json> sources;  ///< If there are none, every source that reaches the sink.
    std::optional<Json> buffer_size;
    std::optional<Json> flush_at;
    std::optional<Json> stop_on_flush;
};

/// The same, checked against the platform.
struct SysfsPlan {
    std::vector<Path> paths;       ///< From CPUs. There may be none, if it has the next.
    std::optional<Path> stm_path;  ///< A workload writes to one STM, the platform's first.
    bool insists_on_stm = false;   ///< If not, it has the STM only for a workload with messages.
    std::optional<std::uint64_t> buffer_size;
    Place buffer_place;
    std::optional<FlushTrigger> trigger;
    bool stops_on_flush = false;
    std::vector<std::string> warnings;

    bool wants_stm(bool has_messages) const { return insists_on_stm || (stm_path && has_messages); }
    const Path& any_path() const { return paths.empty() ? *stm_path : paths.front(); }
    /// The name of the file for the bytes on the pins, if the sink is a TPIU.
    std::optional<std::string> pins_file() const;
};

SysfsPlan plan_sysfs(const PlatformDescription& firmware, const SysfsRequest& request, const DriverParams& driver,
                     const OsParams& os);

/// Enables a sink and its sources through sysfs, runs the workload, disables them and reads the sink's device file.
class SysfsSession final : public Session {
public:
    /// `port` is the sink, if that is a TPIU.
    SysfsSession(LinuxMachine& machine, CoresightBus& devices, SysfsPlan plan, const RecordingReader& workload,
                 const std::filesystem::path& out, Tpiu* port);

    void begin(Processor& cpu, const Task& first, const Mapping& kernel) override;
    void end(Processor& cpu) override;
    void task_mapped(Processor& /*cpu*/, const Task& task, const Mapping& mapping) override;
    void cpu_goes_down(Processor& cpu) override;
    void cpu_comes_up(Processor& cpu) override;
    bool write_to_stm(Processor& cpu, const StmWrite& write) override;
    std::optional<Coverage> coverage(CpuId cpu, Privilege privilege) const override;

    /// Once it has ended, if it had the STM.
    std::optional<MessageFile> message_file;

private:
    Sink& sink() const { return devices_.sink(plan_.any_path()); }
    StmDriver& stm() const;
    void set_up_trigger(Processor& cpu, const Mapping& kernel);
    bool enable_source(Processor& cpu, const Path& path);
    /// These two run on the path's own CPU.
    bool start_source(Processor& cpu, const Path& path);
    void stop_source(Processor& cpu, const Path& path);
    void enable_stm(Processor& cpu);
    void disable_stm(Processor& cpu);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    SysfsPlan plan_;
    CodeMap program_;
    TraceOptions options_;
    SnapshotOutput snapshot_;
    KnownMappings mappings_;
    FrameDelivery delivery_;
    std::optional<FileWriter> pins_;
    std::optional<PinProbe> probe_;
    SinkLease lease_;
    std::list<CtiDriver> ctis_;  ///< Those that it has enabled.
    std::map<CpuId, Coverage> coverage_;
    std::map<CpuId, const Path*> open_paths_;
    std::filesystem::path folder_;
    bool wants_stm_;
    bool has_stm_ = false;
};

}  // namespace tracefab::os
