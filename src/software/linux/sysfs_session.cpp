#include "software/linux/sysfs_session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/quantities.hpp"
#include "machine/interrupts_off.hpp"
#include "software/linux/coresight/arm/stm_driver.hpp"
#include "software/linux/sink_names.hpp"

namespace tracefab::os {
namespace {

/// Linux gives it the first odd ID that is free.
TraceId id_for_stm(const PlatformDescription& firmware, std::span<const Path> others, const Place& place) {
    const auto bridges =
        std::ranges::count_if(firmware.components, [](const auto& each) { return each.type->bridges_messages(); });
    for (auto id = 2 * bridges + 1; id <= raw(last_source_id); id += 2) {
        if (std::ranges::count(others, static_cast<TraceId>(id), &Path::trace_id) == 0) {
            return static_cast<TraceId>(id);
        }
    }
    throw place.error("no trace ID is left for the STM; name fewer sources");
}

void choose_sources(const PlatformDescription& firmware, const SysfsRequest& request, const ComponentDescription& sink,
                    SysfsPlan& plan) {
    const ComponentDescription* stm = firmware.first(Role::SystemSource);
    if (request.sources.empty()) {
        plan.stm_path = stm != nullptr ? find_path(firmware, *stm, sink) : std::nullopt;
        plan.insists_on_stm =
            plan.stm_path && std::ranges::none_of(firmware.with_role(Role::Source), [&](const auto* each) {
                return find_path(firmware, *each, sink).has_value();
            });
        plan.paths = plan.insists_on_stm ? std::vector<Path>{} : paths_to(firmware, &sink, request.sink.place());
    }
    for (const Json& name : request.sources) {
        const bool is_stm = stm != nullptr && firmware.find(name.string()) == stm;
        const ComponentDescription& source =
            is_stm ? *stm : device_named(firmware, Role::Source, name.string(), name.place());
        const std::optional<Path> path = find_path(firmware, source, sink);
        if (!path) {
            throw name.error(source.name + " has no path to " + sink.name);
        }
        if (is_stm) {
            plan.stm_path = path;
            plan.insists_on_stm = true;
        } else if (std::ranges::count(plan.paths, &source, &Path::source) == 0) {
            plan.paths.push_back(*path);
        }
    }
}

void check_can_stop(const ComponentDescription& sink, const DriverParams& driver, const Json& wish) {
    if (sink.type->registers != RegisterMap::Tmc) {
        throw wish.error("only a TMC has stop_on_flush, and " + sink.name + " is none");
    }
    if (driver.version < DriverParams::Version::Linux73) {
        throw wish.error("this version of Linux has no stop_on_flush; add --set driver.version=7.3");
    }
}

}  // namespace

std::optional<std::string> SysfsPlan::pins_file() const {
    const ComponentDescription& sink = *any_path().sink;
    return sink.type->store == Store::Pins ? std::optional(sink.name + ".bin") : std::nullopt;
}

SysfsPlan plan_sysfs(const PlatformDescription& firmware, const SysfsRequest& request, const DriverParams& driver,
                     const OsParams& os) {
    const ComponentDescription& sink = device_named(firmware, Role::Sink, request.sink.string(), request.sink.place());
    if (sink.type->is_core_sink()) {
        throw request.sink.place().error("Linux lets only perf use " + sink.name +
                                         ", since it is a TRBE; leave out --sysfs");
    }
    SysfsPlan plan{.buffer_place = request.sink.place()};
    choose_sources(firmware, request, sink, plan);
    if (const auto shortage =
            plan.paths.empty() ? std::nullopt : give_trace_ids(plan.paths, driver, request.sink.place())) {
        plan.warnings.push_back(*shortage);
    }
    if (plan.stm_path) {
        plan.stm_path->trace_id = id_for_stm(firmware, plan.paths, request.sink.place());
    }
    check_src_bits(plan.paths, driver.rvtrace, request.sink.place());
    if (request.flush_at) {
        plan.trigger = plan_flush_trigger(firmware, plan.paths, *request.flush_at);
    }
    plan.stops_on_flush = request.stop_on_flush && parse_switch(*request.stop_on_flush);
    if (plan.stops_on_flush) {
        check_can_stop(sink, driver, *request.stop_on_flush);
    }
    if (request.buffer_size) {
        plan.buffer_size = parse_size(*request.buffer_size);
        plan.buffer_place = request.buffer_size->place();
        if (sink.find_parameter("system_memory") == 0U) {
            throw plan.buffer_place.error(sink.name + " has no way to memory; use --set " + sink.name +
                                          ".sram_size=SIZE");
        }
        if (sink.type->store != Store::Memory) {
            throw plan.buffer_place.error(
                sink.name + " has no buffer in memory" +
                (sink.type->store == Store::Pins ? "" : "; use --set " + sink.name + ".size=SIZE"));
        }
        if (plan.buffer_size == 0U || *plan.buffer_size % os.page_size != 0) {
            throw plan.buffer_place.error("the buffer must be a whole number of " +
                                          format_value({.unit = Unit::Size}, os.page_size) + " pages");
        }
    }
    return plan;
}

SysfsSession::SysfsSession(LinuxMachine& machine, CoresightBus& devices, SysfsPlan plan,
                           const RecordingReader& workload, const std::filesystem::path& out, Tpiu* port)
    : machine_(machine),
      devices_(devices),
      plan_(std::move(plan)),
      program_(workload.tasks().front().initial_mappings),
      options_{.rvtrace = machine.driver.rvtrace},
      snapshot_(out / "snapshot", sink().name(), workload.tasks().front().id, devices.describe(plan_.paths, options_),
                devices.form_of(plan_.any_path())),
      delivery_(machine.memory.begin_delivery({plan_.any_path().is_riscv(), sink().writes_frames()})),
      folder_(out / "snapshot"),
      wants_stm_(plan_.wants_stm(workload.has_messages())) {
    log.has_trace = !plan_.paths.empty();
    log.files = {.folder = out, .snapshots = {"snapshot"}};
    log.files.note_faults_of(machine.firmware);
    if (port != nullptr) {
        pins_.emplace(out / *plan_.pins_file());
        probe_.emplace(
            *port, [this](ByteView bytes) { pins_->write(bytes); },
            [this](ByteView frame, const FrameNames& names) {
                delivery_.deliver(frame, names);
                snapshot_.write(frame);
            });
    }
}

void SysfsSession::begin(Processor& cpu, const Task& /*first*/, const Mapping& kernel) {
    const std::optional<SinkLease> lease = sink().lease_for_sysfs(plan_.buffer_size);
    if (!lease) {
        throw plan_.buffer_place.error(
            sink().allocation_fault().value_or("the platform's memory has no room for the buffer of " + sink().name() +
                                               "; make the buffer smaller, or memory.size larger"));
    }
    lease_ = *lease;
    devices_.hold(plan_.paths);
    lease_.stops_on_flush = plan_.stops_on_flush;
    if (plan_.trigger) {
        set_up_trigger(cpu, kernel);
    }
    if (machine_.os.kernel_in_sysfs && !machine_.workload_has_kernel) {
        mappings_.add(kernel);
    }
    for (const Path& path : plan_.paths) {
        snapshot_.description.sources.push_back(devices_.describe(path, options_));
        if (enable_source(cpu, path)) {
            machine_.log.debug(cpu.now(), path.source->name,
                               fmt::format("{} tracing enabled", devices_.source(path).kind()));
        } else if (coverage(path.cpu(), Privilege::User) != Coverage::Unplugged) {
            coverage_[path.cpu()] = Coverage::Refused;
            machine_.records.warn(fmt::format(
                "a source could not be enabled, since {} or a device on the way to it was busy or not ready",
                path.sink->name));
        }
    }
    if (wants_stm_) {
        enable_stm(cpu);
    }
}

StmDriver& SysfsSession::stm() const {
    return dynamic_cast<StmDriver&>(devices_.driver_of(*plan_.stm_path->source));
}

void SysfsSession::enable_stm(Processor& cpu) {
    const Path& path = *plan_.stm_path;
    devices_.hold({&path, 1});
    // A replicator may bring its trace even if another session holds it.
    snapshot_.description.stms.push_back(stm().describe(path.trace_id));
    if (!devices_.enable_path(cpu, path, lease_)) {
        machine_.records.warn(
            fmt::format("{} could not be enabled, since {} or a device on the way to it was busy or not ready",
                        path.source->name, path.sink->name));
    } else if (has_stm_ = stm().enable(cpu, path.trace_id); has_stm_) {
        machine_.log.debug(cpu.now(), path.source->name, "STM tracing enabled");
    } else {
        devices_.disable_path(cpu, path);
        machine_.records.warn(path.source->name + " stays with the first session that enabled it");
    }
}

void SysfsSession::disable_stm(Processor& cpu) {
    if (std::exchange(has_stm_, false)) {
        stm().disable(cpu);
        machine_.log.debug(cpu.now(), plan_.stm_path->source->name, "STM tracing disabled");
        devices_.disable_path(cpu, *plan_.stm_path);
    }
}

bool SysfsSession::write_to_stm(Processor& cpu, const StmWrite& write) {
    if (has_stm_) {
        stm().send(cpu, write);
    }
    return has_stm_;
}

void SysfsSession::set_up_trigger(Processor& cpu, const Mapping& kernel) {
    program_.push_back(kernel);
    options_.event_at = plan_.trigger->address_in(program_);
    for (const auto& [index, channels] : plan_.trigger->ctis) {
        machine_.power.acquire(machine_.firmware.components[index]);
        const CtiDriver& cti = ctis_.emplace_back(machine_, machine_.firmware.components[index], channels);
        if (const InterruptsOff off(cpu, machine_.records, "enable " + cti.name()); !cti.enable(cpu)) {
            throw plan_.trigger->target.error(cti.name() + " is in use by another session; give only one a flush_at");
        }
    }
}

void SysfsSession::task_mapped(Processor& /*cpu*/, const Task& /*task*/, const Mapping& mapping) {
    const Mapping* other = mappings_.add(mapping);
    if (other != nullptr && log.files.doubt == CodeDoubt::None) {
        log.files.note_doubt(CodeDoubt::Ambiguous);
        machine_.records.warn(
            fmt::format("{} and {} lie at the same address, and a snapshot has only one address space, so it leaves "
                        "out the code there; link them at different addresses, or use a perf session",
                        other->path, mapping.path));
    }
}

std::optional<Coverage> SysfsSession::coverage(CpuId cpu, Privilege privilege) const {
    const auto found = coverage_.find(cpu);
    const bool is_wanted = found != coverage_.end() && (privilege == Privilege::User || machine_.os.kernel_in_sysfs);
    return is_wanted ? std::optional(found->second) : std::nullopt;
}

bool SysfsSession::enable_source(Processor& cpu, const Path& path) {
    if (!devices_.enable_path(cpu, path, lease_)) {
        return false;
    }
    bool enabled = false;
    machine_.cross_call(cpu, path.cpu(), [&](Processor& there) { enabled = start_source(there, path); });
    if (!enabled) {
        devices_.disable_path(cpu, path);
    }
    return enabled;
}

bool SysfsSession::start_source(Processor& cpu, const Path& path) {
    if (machine_.offline_cpus.contains(cpu.id())) {
        coverage_[cpu.id()] = Coverage::Unplugged;
        machine_.warn_of_offline(cpu.id());
        return false;
    }
    const InterruptsOff off(cpu, machine_.records, "enable " + path.source->name);
    const bool enabled = devices_.enable_source(cpu, path, options_);
    coverage_[cpu.id()] = enabled ? Coverage::Traced : Coverage::Refused;
    if (enabled) {
        open_paths_[cpu.id()] = &path;
    }
    return enabled;
}

void SysfsSession::stop_source(Processor& cpu, const Path& path) {
    if (coverage(cpu.id(), Privilege::User) == Coverage::Traced) {
        const InterruptsOff off(cpu, machine_.records, "disable " + path.source->name);
        devices_.disable_source(cpu, path);
    }
    coverage_.erase(cpu.id());
}

void SysfsSession::cpu_goes_down(Processor& cpu) {
    const auto open = open_paths_.find(cpu.id());
    if (open == open_paths_.end()) {
        return;
    }
    const Path& path = *open->second;
    stop_source(cpu, path);
    coverage_[cpu.id()] = Coverage::Unplugged;
    // Earlier versions keep the path, and enable the source again when the CPU returns.
    if (machine_.driver.version >= DriverParams::Version::Linux73 && open_paths_.erase(cpu.id()) != 0) {
        devices_.disable_path(cpu, path);
    }
}

void SysfsSession::cpu_comes_up(Processor& cpu) {
    if (open_paths_.contains(cpu.id())) {
        start_source(cpu, *open_paths_.at(cpu.id()));
    }
}

void SysfsSession::end(Processor& cpu) {
    disable_stm(cpu);
    for (const Path& path : plan_.paths) {
        bool was_open = open_paths_.contains(path.cpu());
        if (was_open) {
            machine_.cross_call(cpu, path.cpu(), [&](Processor& there) {
                stop_source(there, path);
                was_open = open_paths_.erase(there.id()) != 0;
            });
        }
        if (!was_open) {
            continue;
        }
        machine_.log.debug(cpu.now(), path.source->name,
                           fmt::format("{} tracing disabled", devices_.source(path).kind()));
        devices_.disable_path(cpu, path);
    }
    for (const CtiDriver& cti : ctis_) {
        const InterruptsOff off(cpu, machine_.records, "disable " + cti.name());
        cti.disable(cpu);
    }
    if (plan_.trigger) {
        for (const auto& entry : plan_.trigger->ctis) {
            machine_.power.release(machine_.firmware.components[entry.first]);
        }
    }
    if (const std::optional<Harvest>& captured = lease_.captured) {
        machine_.records.harvests.push_back(
            {cpu.now(), cpu.id(), captured->frames.size, captured->lost, captured->reading});
        machine_.memory.deliver(
            captured->frames, delivery_, [this](ByteView frames) { snapshot_.write(frames); },
            TraceMemory::Afterwards::Gone);
        machine_.memory.discard(captured->frames);
    }
    sink().release(lease_);
    devices_.let_go(plan_.paths);
    if (wants_stm_) {
        devices_.let_go({&*plan_.stm_path, 1});
    }
    if (probe_) {
        probe_->finish();
        pins_->close();
    }
    SessionFiles& files = log.files;
    DeliveredBuffer delivered = delivery_.finish(files.doubt != CodeDoubt::None || machine_.images.has_strays());
    std::vector<MessageRun> runs = std::exchange(delivered.message_runs, {});
    files.deliveries.push_back({.buffer = std::move(delivered)});
    files.describe(snapshot_.description.sources);
    files.shifts = snapshot_.finish(mappings_, machine_.images);
    if (wants_stm_) {
        message_file = {folder_, std::move(runs), files.shifts};
    }
}

}  // namespace tracefab::os
