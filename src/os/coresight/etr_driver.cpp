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

bool EtrDriver::allocate(std::uint64_t size) {
    TraceMemory& memory = machine().memory;
    allocation_fault_.reset();
    if (size / tmc::word_size > tmc::size_words.mask()) {
        allocation_fault_ = "RSZ cannot hold a size of 8 GiB or more; make the buffer smaller";
        return false;
    }
    for (const EtrBuffer::Mode mode : modes_for(size)) {
        const Address reach{1ULL << address_width(mode)};
        if (const std::optional<EtrBuffer> buffer = allocate_etr_buffer(memory, mode, size, reach)) {
            buffer_ = *buffer;
            machine().records.buffers.push_back(
                {name(), DriverParams::etr_buffer_names[raw(mode)], size, buffer_.address, buffer_.data.base});
            if (mode != EtrBuffer::Mode::Flat) {
                machine().tables.add(name(), memory, buffer_.table,
                                     mode == EtrBuffer::Mode::Catu ? CatuEntry::size : SgEntry::size);
            }
            return true;
        }
        if (memory.next_free() + size > reach) {
            allocation_fault_ =
                fmt::format("{} of {} cannot address the page at {:#x}, which is beyond {} bits; lower memory.base",
                            mode == EtrBuffer::Mode::Flat ? "the AXI port" : "a table entry", name(),
                            raw(std::max(memory.next_free(), reach)), address_width(mode));
        }
    }
    return false;
}

bool EtrDriver::prepare_for_sysfs(std::optional<std::uint64_t> size) {
    const bool allocated = allocate(size.value_or(default_size));
    captured_ = Harvest{.frames = {.buffer = buffer_.data}};
    return allocated;
}

bool EtrDriver::prepare_for_perf(std::uint64_t ring_size) {
    return (ring_size > default_size && allocate(ring_size)) || allocate(default_size);
}

void EtrDriver::release() {
    machine().memory.free(buffer_.data);
    machine().memory.free(buffer_.table);
}

bool EtrDriver::start_capture(Processor& cpu) {
    if (catu_ && !catu_->enable(cpu, buffer_)) {
        return false;
    }
    if (!begin_programming(cpu, "Failed to enable : TMC not ready")) {
        if (catu_) {
            catu_->disable(cpu);
        }
        return false;
    }
    program(cpu);
    lock(cpu);
    debug(cpu, "TMC-ETR enabled");
    return true;
}

void EtrDriver::program(Processor& cpu) {
    using namespace tmc;
    write(cpu, rsz, buffer_.data.size / word_size);
    write(cpu, mode, raw(Mode::Circular));
    const std::uint32_t kept = read(cpu, axictl) & ~mask_of(axi_privileged, axi_scatter_gather, axi_longest_burst);
    // Non-secure, write-back and allocating.
    write(cpu, axictl,
          kept | mask_of(axi_non_secure, axi_cache) | axi_read_cache.when(is_soc600()) |
              axi_longest_burst.of(description().parameter("max_burst") - 1) |
              axi_scatter_gather.when(buffer_.mode == EtrBuffer::Mode::ScatterGather));
    write_pair(cpu, dbalo, dbahi, raw(buffer_.address));
    if (is_soc600()) {
        write_pair(cpu, rrp, rrphi, raw(buffer_.address));
        write_pair(cpu, rwp, rwphi, raw(buffer_.address));
        write(cpu, sts, full.replace(read(cpu, sts), 0));
    }
    enable_circular_capture(cpu);
}

void EtrDriver::stop_capture(Processor& cpu) {
    unlock(cpu);
    flush_and_stop(cpu);
    if (captured_) {
        captured_ = read_extent(cpu);
        if (captured_->lost) {
            machine().memory.write_barrier(captured_->frames);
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

std::optional<std::uint64_t> EtrDriver::offset_of(const Processor& cpu, std::string_view name, Address pointer) const {
    if (buffer_.mode != EtrBuffer::Mode::ScatterGather) {
        // Linux does not check this one, and would read outside the buffer.
        return (pointer - buffer_.address) % buffer_.data.size;
    }
    const std::optional<std::uint64_t> offset = buffer_.data.offset_of(pointer);
    if (!offset) {
        print(cpu, fmt::format("Unable to map {} {:x} to offset", name, raw(pointer)));
    }
    return offset;
}

Harvest EtrDriver::read_extent(Processor& cpu) {
    const Buffer& data = buffer_.data;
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

Harvest EtrDriver::harvest(Processor& cpu, const BufferPart& space) {
    unlock(cpu);
    flush_and_stop(cpu);
    auto [frames, lost, reading] = read_extent(cpu);
    lock(cpu);
    if (frames.size > space.size) {
        const std::uint64_t excess = frames.size - usable(space);
        machine().memory.give_up(frames.part(0, excess), Loss::RingFull);
        frames = frames.part(excess, usable(space));
        lost = true;
    }
    if (lost) {
        machine().memory.write_barrier(frames);
    }
    machine().memory.copy(frames, space.buffer, space.offset);
    cpu.delay(Time{machine().driver.copy_time.count() / kibibyte * frames.size / kibibyte});
    return {space.part(0, frames.size), lost, reading};
}

}  // namespace tracefab::os
