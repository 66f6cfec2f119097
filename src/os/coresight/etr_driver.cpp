#include "os/coresight/etr_driver.hpp"

#include "tracefab/base/management.hpp"

namespace tracefab::os {

void EtrDriver::probe(Processor& cpu) {
    TmcDriver::probe(cpu);
    read(cpu, management::authstatus);
}

bool EtrDriver::allocate(std::uint64_t size) {
    constexpr Address reach{1ULL << (32 + tmc::address_high.width)};
    const bool fits_register = size / tmc::word_size <= tmc::size_words.mask();
    const auto buffer = fits_register ? machine().memory.allocate(size, reach) : std::nullopt;
    buffer_ = buffer.value_or(Buffer{});
    return buffer.has_value();
}

bool EtrDriver::prepare_for_sysfs(std::optional<std::uint64_t> size) {
    const bool allocated = allocate(size.value_or(default_size));
    captured_ = {{buffer_}};
    return allocated;
}

bool EtrDriver::prepare_for_perf(std::uint64_t ring_size) {
    return (ring_size > default_size && allocate(ring_size)) || allocate(default_size);
}

bool EtrDriver::start_capture(Processor& cpu) {
    if (!claim_locked(cpu)) {
        return false;
    }
    unlock(cpu);
    wait_until_ready(cpu);
    write(cpu, tmc::rsz, buffer_.size / tmc::word_size);
    write(cpu, tmc::mode, raw(tmc::Mode::Circular));
    // Non-secure, write-back and allocating, in bursts of 16 beats.
    const std::uint32_t ours = mask_of(tmc::axi_non_secure, tmc::axi_cache, tmc::axi_longest_burst);
    write(cpu, tmc::axictl, (read(cpu, tmc::axictl) & ~mask_of(tmc::axi_privileged, tmc::axi_scatter_gather)) | ours);
    write_pointer(cpu, tmc::dbalo, tmc::dbahi, raw(buffer_.base));
    enable_circular_capture(cpu);
    lock(cpu);
    debug(cpu, "TMC-ETR enabled");
    return true;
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
    disclaim_locked(cpu);
    debug(cpu, "TMC-ETR disabled");
}

Harvest EtrDriver::read_extent(Processor& cpu) {
    const Address oldest{read_pointer(cpu, tmc::rrp, tmc::rrphi)};
    const Address end{read_pointer(cpu, tmc::rwp, tmc::rwphi)};
    const std::uint32_t status = read(cpu, tmc::sts);
    if (tmc::memory_error.is_set(status)) {
        debug(cpu, "tmc memory error detected, truncating buffer");
        return {{buffer_}};
    }
    // The pointers of an ETR that failed to stop can be anywhere in a frame.
    const bool full = tmc::full.is_set(status);
    return {{buffer_, round_down(oldest - buffer_.base, frame_size),
             full ? buffer_.size : round_down(end - oldest, frame_size)},
            full};
}

Harvest EtrDriver::harvest(Processor& cpu, const BufferPart& space) {
    unlock(cpu);
    flush_and_stop(cpu);
    auto [frames, lost] = read_extent(cpu);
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
    return {space.part(0, frames.size), lost};
}

}  // namespace tracefab::os
