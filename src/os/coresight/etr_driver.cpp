#include "os/coresight/etr_driver.hpp"

#include <fmt/core.h>

#include "tracefab/base/management.hpp"
#include "tracefab/formats/page_tables.hpp"

namespace tracefab::os {

EtrDriver::EtrDriver(Machine& machine, const ComponentDescription& description) : TmcDriver(machine, description) {
    if (const ComponentDescription* catu = catu_of(machine.firmware, description)) {
        catu_.emplace(machine, *catu);
    }
}

void EtrDriver::probe(Processor& cpu) {
    TmcDriver::probe(cpu);
    read(cpu, management::authstatus);
    if (tmc::id_address_width_valid.is_set(device_id())) {
        print(cpu, fmt::format("Detected dma mask {}bits", tmc::id_address_width.get(device_id())));
    }
    if (catu_) {
        catu_->probe(cpu);
    }
}

std::vector<EtrBuffer::Mode> EtrDriver::modes_for(std::uint64_t size) const {
    if (machine().driver.etr_buffer != EtrBuffer::Mode::Auto) {
        return {machine().driver.etr_buffer};
    }
    const bool scatters =
        !tmc::id_no_scatter_gather.is_set(device_id()) && description().parameter("scatter_gather") != 0;
    std::vector<EtrBuffer::Mode> modes;
    if ((!scatters && !catu_) || description().parameter("iommu") != 0 || size < mebibyte) {
        modes.push_back(EtrBuffer::Mode::Flat);
    }
    if (scatters) {
        modes.push_back(EtrBuffer::Mode::ScatterGather);
    }
    if (catu_) {
        modes.push_back(EtrBuffer::Mode::Catu);
    }
    return modes;
}

unsigned EtrDriver::address_width(EtrBuffer::Mode mode) const {
    const unsigned own = tmc::id_address_width_valid.is_set(device_id()) ? tmc::id_address_width.get(device_id())
                                                                         : 32 + tmc::address_high.width;
    if (!catu_) {
        return own;
    }
    return mode == EtrBuffer::Mode::Catu ? catu_->address_width() : std::min(own, catu_->address_width());
}

std::optional<SinkLease> EtrDriver::allocate(std::uint64_t size) {
    TraceMemory& memory = machine().memory;
    allocation_fault_.reset();
    if (size / tmc::word_size > tmc::size_words.mask()) {
        allocation_fault_ = "RSZ cannot hold a size of 8 GiB or more; make the buffer smaller";
        return std::nullopt;
    }
    for (const EtrBuffer::Mode mode : modes_for(size)) {
        const Address reach{1ULL << address_width(mode)};
        if (const std::optional<EtrBuffer> buffer = allocate_etr_buffer(memory, mode, size, reach)) {
            machine().records.buffers.push_back(
                {name(), DriverParams::etr_buffer_names[raw(mode)], size, buffer->address, buffer->data.base});
            if (mode != EtrBuffer::Mode::Flat) {
                machine().tables.add(name(), memory, buffer->table,
                                     mode == EtrBuffer::Mode::Catu ? CatuEntry::size : SgEntry::size);
            }
            return SinkLease{.memory = *buffer};
        }
        if (memory.next_free() + size > reach) {
            allocation_fault_ =
                fmt::format("{} of {} cannot address the page at {:#x}, which is beyond {} bits; lower memory.base",
                            mode == EtrBuffer::Mode::Flat ? "the AXI port" : "a table entry", name(),
                            raw(std::max(memory.next_free(), reach)), address_width(mode));
        }
    }
    return std::nullopt;
}

std::optional<SinkLease> EtrDriver::lease_for_sysfs(std::optional<std::uint64_t> size) {
    std::optional<SinkLease> granted = allocate(size.value_or(default_size));
    if (granted) {
        granted->is_sysfs = true;
        granted->captured = Harvest{.frames = {.buffer = granted->memory.data}};
    }
    return granted;
}

std::optional<SinkLease> EtrDriver::lease_for_perf(std::uint64_t ring_size) {
    const std::optional<SinkLease> large = ring_size > default_size ? allocate(ring_size) : std::nullopt;
    return large ? large : allocate(default_size);
}

bool EtrDriver::start_capture(Processor& cpu) {
    if (catu_ && !catu_->enable(cpu, buffer())) {
        return false;
    }
    if (!begin_programming(cpu, "Failed to enable : TMC not ready")) {
        if (catu_) {
            catu_->disable(cpu);
        }
        return false;
    }
    // Capture starts again at the base, so what the buffer holds will never be read.
    machine().memory.give_up({buffer().data, 0, buffer().data.size}, Loss::Unread);
    program(cpu);
    lock(cpu);
    debug(cpu, "TMC-ETR enabled");
    return true;
}

void EtrDriver::program(Processor& cpu) {
    using namespace tmc;
    write(cpu, rsz, buffer().data.size / word_size);
    write(cpu, mode, raw(Mode::Circular));
    const std::uint32_t kept = read(cpu, axictl) & ~mask_of(axi_privileged, axi_scatter_gather, axi_longest_burst);
    // Non-secure, write-back and allocating.
    write(cpu, axictl,
          kept | mask_of(axi_non_secure, axi_cache) | axi_read_cache.when(is_soc600()) |
              axi_longest_burst.of(description().parameter("max_burst") - 1) |
              axi_scatter_gather.when(buffer().mode == EtrBuffer::Mode::ScatterGather));
    write_pair(cpu, dbalo, dbahi, raw(buffer().address));
    if (is_soc600()) {
        write_pair(cpu, rrp, rrphi, raw(buffer().address));
        write_pair(cpu, rwp, rwphi, raw(buffer().address));
        write(cpu, sts, full.replace(read(cpu, sts), 0));
    }
    enable_circular_capture(cpu);
}

void EtrDriver::stop_capture(Processor& cpu) {
    unlock(cpu);
    flush_and_stop(cpu);
    if (lease().is_sysfs) {
        const Harvest& captured = lease().captured.emplace(read_extent(cpu));
        if (captured.lost) {
            machine().memory.write_barrier(captured.frames);
        }
    }
    write(cpu, tmc::ctl, 0);
    lock(cpu);
    if (catu_) {
        catu_->disable(cpu);
    }
    disclaim_locked(cpu);
    debug(cpu, "TMC-ETR disabled");
}

std::optional<std::uint64_t> EtrDriver::offset_of(Processor& cpu, std::string_view name, Address pointer) const {
    if (buffer().mode != EtrBuffer::Mode::ScatterGather) {
        // Linux does not check this one, and would read outside the buffer.
        return (pointer - buffer().address) % buffer().data.size;
    }
    const std::optional<std::uint64_t> offset = buffer().data.offset_of(pointer);
    if (!offset) {
        print(cpu, fmt::format("Unable to map {} {:x} to offset", name, raw(pointer)));
    }
    return offset;
}

Harvest EtrDriver::read_extent(Processor& cpu) {
    const Buffer& data = buffer().data;
    Harvest extent{.frames = {.buffer = data}, .reading = read_pointers(cpu)};
    if (tmc::memory_error.is_set(extent.reading->status)) {
        if (!std::exchange(has_warned_, true)) {
            machine().log.warn(cpu.now(), cpu.id(), "tmc_sync_etr_buf");
        }
        debug(cpu, "tmc memory error detected, truncating buffer");
        return extent;
    }
    const std::optional<std::uint64_t> oldest = offset_of(cpu, "RRP", extent.reading->read_pointer);
    if (const auto end = oldest ? offset_of(cpu, "RWP", extent.reading->write_pointer) : std::nullopt) {
        // The pointers of an ETR that failed to stop can be anywhere in a frame.
        extent.lost = tmc::full.is_set(extent.reading->status);
        extent.frames.offset = round_down(*oldest, frame_size);
        extent.frames.size = extent.lost ? data.size : round_down((*end + data.size - *oldest) % data.size, frame_size);
    }
    return extent;
}

Harvest EtrDriver::collect(Processor& cpu, const BufferPart& space) {
    unlock(cpu);
    flush_and_stop(cpu);
    auto [frames, lost, reading, users] = read_extent(cpu);
    lock(cpu);
    if (frames.size > space.size) {
        const std::uint64_t excess = frames.size - usable(space);
        machine().memory.pass_over(frames.part(0, excess), Loss::RingFull);
        frames = frames.part(excess, usable(space));
        lost = true;
    }
    machine().memory.copy(frames, space.buffer, space.offset);
    if (lost && frames.size != 0) {
        machine().memory.write_barrier(space);
    }
    return {space.part(0, frames.size), lost, reading};
}

Time EtrDriver::copy_time(std::uint64_t size) const {
    return Time{machine().driver.copy_time.count() / kibibyte * size / kibibyte};
}

}  // namespace tracefab::os
