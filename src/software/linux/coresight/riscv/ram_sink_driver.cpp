#include "software/linux/coresight/riscv/ram_sink_driver.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/riscv/ram_sink_registers.hpp"

namespace tracefab::os {

void RvRamSinkDriver::probe(Processor& cpu) {
    using namespace riscv;
    const std::uint32_t implementation = activate(cpu, "the sink to become active");
    uses_memory_ = ram_has_system_memory.is_set(implementation);
    if (!uses_memory_ && ram_has_sram.is_set(implementation)) {
        // The limit keeps the highest value that it can have.
        write(cpu, ram_limit_low, ram_word_address.mask());
        sram_size_ = std::uint64_t{read(cpu, ram_limit_low)} + ram_word_size;
    }
}

std::optional<std::string> RvRamSinkDriver::allocation_fault() const {
    if (uses_memory_ || sram_size_ != 0) {
        return std::nullopt;
    }
    return name() + " has neither SRAM nor a way to system memory; set its sram_size or system_memory";
}

std::optional<SinkLease> RvRamSinkDriver::allocate(std::uint64_t size) {
    std::optional<SinkLease> granted = Sink::allocate(uses_memory_ ? round_up(size, riscv::ram_unit_size) : size);
    if (granted && uses_memory_) {
        const Buffer& data = granted->memory.data;
        machine().records.buffers.push_back(
            {name(), DriverParams::etr_buffer_names[raw(EtrBuffer::Mode::Flat)], data.size, data.base, data.base});
    }
    return granted;
}

std::optional<SinkLease> RvRamSinkDriver::lease_for_sysfs(std::optional<std::uint64_t> size) {
    if (!uses_memory_) {
        return sram_size_ != 0 ? allocate_for_sysfs(sram_size_) : std::nullopt;
    }
    return allocate_for_sysfs(size.value_or(default_buffer_size));
}

std::optional<SinkLease> RvRamSinkDriver::lease_for_perf(std::uint64_t ring_size) {
    if (!uses_memory_) {
        return sram_size_ != 0 ? std::optional(SinkLease{}) : std::nullopt;
    }
    return allocate_for_perf(ring_size, default_buffer_size);
}

std::uint32_t RvRamSinkDriver::disabled_control() const {
    return riscv::active.mask() | riscv::ram_system_memory.when(uses_memory_);
}

bool RvRamSinkDriver::wait_for_empty(Processor& cpu) const {
    return wait_for(
        cpu, {.name = "empty", .where = riscv::ram_control, .bit = riscv::empty, .complaint = "the sink to empty"});
}

bool RvRamSinkDriver::start_capture(Processor& cpu) {
    using namespace riscv;
    if (!is_empty_ && !wait_for_empty(cpu)) {
        print(cpu, "Failed to enable : RAM sink not empty");
        return false;
    }
    // Capture starts again at the base, so what the buffer holds will never be read.
    give_up_buffer();
    const Buffer data = buffer();
    write(cpu, ram_control, disabled_control());
    if (uses_memory_) {
        write_pair(cpu, ram_start_low, ram_start_high, raw(data.base));
        write_pair(cpu, ram_limit_low, ram_limit_high, raw(data.base) + data.size - ram_word_size);
    }
    write_pair(cpu, ram_wp_low, ram_wp_high, raw(data.base));
    write(cpu, ram_control, disabled_control() | enable.mask());
    is_running_ = true;
    debug(cpu, "RAM sink enabled");
    return true;
}

void RvRamSinkDriver::flush_and_stop(Processor& cpu) {
    if (!std::exchange(is_running_, false)) {
        return;
    }
    // The sink has no status for a bus error. It just clears Enable.
    has_failed_ = !riscv::enable.is_set(read(cpu, riscv::ram_control));
    if (has_failed_) {
        print(cpu, "RAM sink stopped by itself, truncating buffer");
    }
    write(cpu, riscv::ram_control, disabled_control());
    is_empty_ = wait_for_empty(cpu);
}

void RvRamSinkDriver::stop_capture(Processor& cpu) {
    flush_and_stop(cpu);
    if (lease().is_sysfs) {
        lease().captured = uses_memory_ ? read_extent(cpu) : read_sram(cpu, {lease().memory.data, 0, sram_size_});
    } else if (!uses_memory_) {
        give_up_buffer();
    }
    debug(cpu, "RAM sink disabled");
}

Harvest RvRamSinkDriver::collect(Processor& cpu, const BufferPart& space) {
    flush_and_stop(cpu);
    Harvest harvest = uses_memory_ ? copy_newest(read_extent(cpu), space, round_down(space.size, riscv::ram_unit_size))
                                   : read_sram(cpu, space);
    // A user that joins now finds the sink stopped, and must not harvest the same trace again.
    if (is_empty_) {
        write_pair(cpu, riscv::ram_wp_low, riscv::ram_wp_high, raw(buffer().base));
    }
    has_failed_ = false;
    return harvest;
}

Harvest RvRamSinkDriver::read_extent(Processor& cpu) const {
    const Buffer data = buffer();
    const std::uint64_t pointer = read_pair(cpu, riscv::ram_wp_low, riscv::ram_wp_high);
    const bool wrapped = riscv::ram_wrapped.is_set(static_cast<std::uint32_t>(pointer));
    const std::uint64_t end = (Address{round_down(pointer, riscv::ram_unit_size)} - data.base) % data.size;
    return {wrapped ? BufferPart{data, end, data.size} : BufferPart{data, 0, end}, wrapped || has_failed_};
}

Harvest RvRamSinkDriver::read_sram(Processor& cpu, const BufferPart& space) const {
    // trRamData does not advance until the sink is empty.
    if (!is_empty_) {
        return {space.part(0, 0), true};
    }
    const Harvest held = read_extent(cpu);
    const std::uint64_t size = std::min(held.frames.size, round_down(space.size, riscv::ram_unit_size));
    const std::uint64_t excess = held.frames.size - size;
    machine().memory.give_up(name(), held.frames.part(0, excess), Loss::RingFull);
    write(cpu, riscv::ram_rp_low, (held.frames.offset + excess) % sram_size_);
    Harvest harvest = keep_read_out(read_out(cpu, riscv::ram_data, size), space, held.lost || excess != 0);
    give_up_buffer();
    return harvest;
}

void RvRamSinkDriver::give_up_buffer() const {
    const BufferPart all{buffer(), 0, buffer().size};
    if (uses_memory_) {
        machine().memory.give_up(all, Loss::Unread);
    } else {
        machine().memory.give_up(name(), all, Loss::Unread);
    }
}

}  // namespace tracefab::os
