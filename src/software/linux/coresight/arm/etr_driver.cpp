#include "software/linux/coresight/arm/etr_driver.hpp"

#include <fmt/core.h>

#include "tracefab/base/management.hpp"
#include "tracefab/formats/page_tables.hpp"

namespace tracefab::os {

EtrDriver::EtrDriver(LinuxMachine& machine, const ComponentDescription& description) : TmcDriver(machine, description) {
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

bool EtrDriver::may_scatter() const {
    return !tmc::id_no_scatter_gather.is_set(device_id()) && description().parameter("scatter_gather") != 0;
}

std::vector<EtrBuffer::Mode> EtrDriver::modes_for(std::uint64_t size) const {
    if (machine().driver.etr_buffer != EtrBuffer::Mode::Auto) {
        return {machine().driver.etr_buffer};
    }
    const bool scatters = may_scatter();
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
    if (size / tmc::word_size > tmc::size_words.mask()) {
        allocation_fault_.emplace("RSZ cannot hold a size of 8 GiB or more; make the buffer smaller");
        return std::nullopt;
    }
    allocation_fault_.reset();
    for (const EtrBuffer::Mode mode : modes_for(size)) {
        const Address reach{1ULL << address_width(mode)};
        if (const std::optional<EtrBuffer> buffer = allocate_etr_buffer(memory, mode, size, reach)) {
            record(*buffer, false);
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

void EtrDriver::record(const EtrBuffer& granted, bool is_ring) const {
    machine().records.buffers.push_back({name(), DriverParams::etr_buffer_names[raw(granted.mode)], granted.data.size,
                                         granted.address, granted.data.base, is_ring});
    if (granted.mode != EtrBuffer::Mode::Flat) {
        machine().tables.add(name(), machine().memory, granted.table,
                             granted.mode == EtrBuffer::Mode::Catu ? CatuEntry::size : SgEntry::size);
    }
}

std::uint64_t EtrDriver::usual_size() const {
    const std::uint64_t given = description().parameter("buffer_size");
    return given != 0 ? round_up(given, machine().os.page_size) : default_buffer_size;
}

std::optional<SinkLease> EtrDriver::lease_for_sysfs(std::optional<std::uint64_t> size) {
    return allocate_for_sysfs(size.value_or(usual_size()));
}

std::optional<SinkLease> EtrDriver::lease_for_perf(std::uint64_t ring_size) {
    // Linux 7.3 keeps the firmware's size for sysfs, and halves the ring's if memory is short.
    const bool is_by_ring = machine().driver.version >= DriverParams::Version::Linux73;
    return allocate_for_perf(ring_size, is_by_ring ? std::max(ring_size, default_buffer_size) : usual_size());
}

std::variant<SinkLease, std::string> EtrDriver::lease_ring(const Buffer& ring, bool is_capped) {
    using Mode = EtrBuffer::Mode;
    if (description().parameter("coherent") == 0) {
        return fmt::format("{}.coherent is off", name());
    }
    if (!is_soc600() && !may_scatter()) {
        return fmt::format("it cannot restore its pointers, and {}.scatter_gather is off", name());
    }
    if (is_soc600() && !catu_ && description().parameter("iommu") == 0) {
        return "it has neither a CATU nor an IOMMU to make the ring's pages one buffer";
    }
    if (is_capped && ring.size <= table_page_size) {
        return "a ring of one page never has a whole page free";
    }
    const Mode translated = catu_ ? Mode::Catu : Mode::Flat;
    const Mode mode = is_soc600() ? translated : Mode::ScatterGather;
    const std::optional<EtrBuffer> mapped =
        RingWindow::map(machine().memory, ring, mode, Address{1ULL << address_width(mode)});
    if (!mapped) {
        return "the ring or its table lies beyond the addresses that it can reach";
    }
    record(*mapped, true);
    return SinkLease{.memory = *mapped, .window = RingWindow(*mapped, is_capped)};
}

bool EtrDriver::start_capture(Processor& cpu) {
    if (catu_ && !catu_->enable(cpu, buffer())) {
        return false;
    }
    if (!begin_programming(cpu, not_ready)) {
        if (catu_) {
            catu_->disable(cpu);
        }
        return false;
    }
    // Capture starts again at the base, so what the buffer holds will never be read.
    if (!lease().window) {
        machine().memory.give_up({buffer().data, 0, buffer().data.size}, Loss::Unread);
    }
    program(cpu);
    debug(cpu, "TMC-ETR enabled");
    return true;
}

bool EtrDriver::rearm_capture(Processor& cpu) {
    // Tracing into the ring is not Linux's, and cannot move its window without a restart.
    if (lease().window) {
        return restart_capture(cpu);
    }
    const bool is_ready = unlock_when_ready(cpu, not_ready);
    if (is_ready) {
        program(cpu);
    }
    return is_ready;
}

void EtrDriver::program(Processor& cpu) {
    using namespace tmc;
    const std::optional<RingWindow>& window = lease().window;
    write(cpu, rsz, (window ? window->part().size : buffer().data.size) / word_size);
    write(cpu, mode, raw(Mode::Circular));
    const std::uint32_t kept = read(cpu, axictl) & ~mask_of(axi_privileged, axi_scatter_gather, axi_longest_burst);
    // Non-secure, write-back and allocating.
    write(cpu, axictl,
          kept | mask_of(axi_non_secure, axi_cache) | axi_read_cache.when(is_soc600()) |
              axi_longest_burst.of(description().parameter("max_burst") - 1) |
              axi_scatter_gather.when(buffer().mode == EtrBuffer::Mode::ScatterGather));
    write_pair(cpu, dbalo, dbahi, raw(window ? window->base() : buffer().address));
    if (is_soc600()) {
        const Address start = window ? window->start() : buffer().address;
        write_pair(cpu, rrp, rrphi, raw(start));
        write_pair(cpu, rwp, rwphi, raw(start));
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
    const Harvest harvest = read_extent(cpu);
    lock(cpu);
    return lease().window ? collect_in_place(harvest) : copy_newest(harvest, space, usable(space));
}

Harvest EtrDriver::collect_in_place(Harvest extent) const {
    const BufferPart& window = lease().window->part();
    const std::uint64_t ring_size = window.buffer.size;
    const std::uint64_t oldest = (extent.frames.offset - window.offset) % ring_size;
    if (!extent.lost) {
        extent.frames = window.part(0, std::min(extent.frames.size, window.size));
    } else if (window.size == ring_size) {
        extent.frames = window.part(oldest, ring_size);
    } else {
        // A capped window that wrapped has its newest trace first.
        machine().memory.rotate(window, oldest % window.size);
        extent.frames = window;
        extent.copied = window.size;
    }
    if (extent.lost) {
        machine().memory.write_barrier(extent.frames);
    }
    machine().memory.pass_over(extent.frames, Loss::Overwritten);
    return extent;
}

Time EtrDriver::copy_time(std::uint64_t size) const {
    const DriverParams& driver = machine().driver;
    const bool is_cached =
        driver.cached_buffer || buffer().mode != EtrBuffer::Mode::Flat || description().parameter("coherent") != 0;
    return time_for(size, is_cached ? driver.copy_time : driver.uncached_copy_time);
}

}  // namespace tracefab::os
