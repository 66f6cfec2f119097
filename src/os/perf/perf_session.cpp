#include "os/perf/perf_session.hpp"

#include <algorithm>
#include <utility>

#include "files/symfs.hpp"
#include "os/interrupts_off.hpp"

namespace tracefab::os {

PerfSession::PerfSession(Machine& machine, CoresightBus& devices, PerfPlan plan, const Replay& task,
                         std::filesystem::path out)
    : machine_(machine),
      devices_(devices),
      plan_(std::move(plan)),
      path_(*std::find_if(plan_.paths.begin(), plan_.paths.end(),
                          [&machine](const Path& path) { return path.cpu() == machine.os.cpu; })),
      task_(task),
      out_(std::move(out)),
      snapshot_(out_, path_.sink->name, task.task_id()) {}

Buffer PerfSession::allocate_ring() {
    const std::optional<Buffer> ring = machine_.memory.allocate(plan_.ring_size);
    if (!ring || !devices_.sink(path_).prepare_for_perf(plan_.ring_size)) {
        throw plan_.ring_place.error(devices_.sink(path_).allocation_fault().value_or(
            "the platform's memory has no room for the AUX ring and the buffer of " + path_.sink->name +
            "; make -m smaller, or memory.size larger"));
    }
    return *ring;
}

void PerfSession::begin(Processor& cpu) {
    ring_ = AuxRing(allocate_ring());
    perf::Event event{.name = plan_.event_name,
                      .layout = plan_.per_thread ? perf::Layout::PerThread : perf::Layout::PerCpu,
                      .config = plan_.config(),
                      .exclude_user = plan_.options.exclude_user,
                      .exclude_kernel = plan_.options.exclude_kernel,
                      .timestamp_clock = machine_.firmware.frequency_of(*machine_.firmware.first_of("timestamp"))};
    for (const Path& path : plan_.paths) {
        event.sources.push_back(devices_.source(path).describe(plan_.options));
    }
    snapshot_.description.sources = {devices_.source(path_).describe(plan_.options)};
    file_.emplace(out_ / "perf.data", std::move(event));
    file_->write(perf::Comm{origin(cpu), task_.name(), true});
}

void PerfSession::task_mapped(Processor& cpu, const Mapping& mapping) {
    snapshot_.description.mappings.push_back(mapping);
    file_->write(perf::Mmap2{origin(cpu), mapping.start, mapping.size, mapping.file_offset, mapping.path});
}

void PerfSession::task_scheduled_in(Processor& cpu) {
    const InterruptsOff off(cpu, machine_.records, "event start");
    const BufferPart space = ring_.free_space();
    if (!std::exchange(has_started_, true)) {
        file_->write(perf::ItraceStart{origin(cpu)});
    }
    if (devices_.enable_path(cpu, path_)) {
        if (devices_.source(path_).enable(cpu, plan_.options)) {
            handle_ = space;
            return;
        }
        devices_.disable_path(cpu, path_);
    }
    close_handle(cpu, {.frames = space.part(0, 0), .lost = true});
}

void PerfSession::task_scheduled_out(Processor& cpu) {
    if (const std::optional<BufferPart> space = std::exchange(handle_, std::nullopt)) {
        const InterruptsOff off(cpu, machine_.records, "event stop");
        devices_.source(path_).disable(cpu);
        close_handle(cpu, devices_.sink(path_).harvest(cpu, *space));
        devices_.disable_path(cpu, path_);
    }
}

void PerfSession::close_handle(Processor& cpu, const Harvest& harvest) {
    machine_.records.harvests.push_back({cpu.now(), cpu.id(), harvest.frames.size, harvest.lost, harvest.reading});
    if (harvest.frames.size != 0 || harvest.lost) {
        file_->write(perf::Aux{origin(cpu), harvest.frames.offset, harvest.frames.size, harvest.lost});
    }
    if (ring_.advance_head(harvest.frames.size) || harvest.lost) {
        read_ring(cpu);
    }
}

void PerfSession::read_ring(const Processor& cpu) {
    const BufferPart unread = ring_.unread();
    if (unread.size == 0) {
        return;
    }
    perf::Auxtrace record{.offset = unread.offset, .size = unread.size};
    if (plan_.per_thread) {
        record.tid = task_.task_id();
    } else {
        record.ring = raw(cpu.id());
        record.cpu = cpu.id();
    }
    file_->write(record);
    machine_.memory.deliver(unread, [this](ByteView frames) {
        file_->write_trace(frames);
        snapshot_.writer.write(frames);
    });
    snapshot_.writer.end_harvest();
    ring_.mark_read();
}

void PerfSession::end(Processor& cpu) {
    file_->write(perf::Exit{origin(cpu)});
    read_ring(cpu);
    file_->write(perf::FinishedRound{});
    file_->finish();
    write_symfs(out_ / "symfs", snapshot_.description.mappings);
    snapshot_.writer.finish(snapshot_.description);
    devices_.sink(path_).release();
    machine_.memory.free(ring_.buffer());
}

perf::Origin PerfSession::origin(const Processor& cpu) const {
    return {task_.task_id(), task_.task_id(), cpu.id(), cpu.now()};
}

}  // namespace tracefab::os
