#include "software/linux/coresight/sink.hpp"

#include <algorithm>
#include <stdexcept>

namespace tracefab::os {

std::optional<SinkLease> Sink::allocate(std::uint64_t size) {
    const std::optional<Buffer> data = machine().memory.allocate(size);
    return data ? std::optional(SinkLease{.memory = {.data = *data, .address = data->base}}) : std::nullopt;
}

std::optional<SinkLease> Sink::allocate_for_sysfs(std::uint64_t size) {
    std::optional<SinkLease> granted = allocate(size);
    if (granted) {
        granted->is_sysfs = true;
        granted->captured = Harvest{.frames = {.buffer = granted->memory.data}};
    }
    return granted;
}

std::optional<SinkLease> Sink::allocate_for_perf(std::uint64_t ring_size, std::uint64_t usual_size) {
    std::optional<SinkLease> granted = ring_size > usual_size ? allocate(ring_size) : std::nullopt;
    granted = granted ? granted : allocate(usual_size);
    for (std::uint64_t size = usual_size / 2; !granted && size >= default_buffer_size; size /= 2) {
        granted = allocate(round_down(size, TraceMemory::page_size));
    }
    return granted;
}

void Sink::release(const SinkLease& lease) const {
    if (!lease.window) {
        machine().memory.free(lease.memory.data);
    }
    machine().memory.free(lease.memory.table);
}

bool Sink::enable_sink(Processor& cpu, SinkLease& lease) {
    const SpinLock::Guard guard(spin_lock(), cpu);
    if (users_ != 0 && lease_ != &lease) {
        return false;
    }
    lease_ = &lease;
    // Linux only counts a newcomer, even if another user's harvest has just stopped the hardware.
    const bool rearms = users_ != 0 && is_stopped_ && is_atomic();
    if (rearms) {
        stop_capture(cpu);
    }
    if (users_ == 0 || rearms) {
        if (!start_capture(cpu)) {
            return false;
        }
        is_stopped_ = false;
    }
    ++users_;
    ++producers_;
    return true;
}

void Sink::disable_sink(Processor& cpu) {
    const SpinLock::Guard guard(spin_lock(), cpu);
    producers_ = std::min(producers_, --users_);
    if (users_ == 0) {
        stop_capture(cpu);
    }
}

Harvest Sink::harvest(Processor& cpu, const BufferPart& space) {
    SpinLock::Guard guard(spin_lock(), cpu);
    producers_ -= std::min(producers_, 1U);
    // Linux drops the reference only later, so two users can each leave the harvest to the other.
    if (is_atomic() ? producers_ != 0 : users_ != 1) {
        return {.frames = space.part(0, 0), .users = users_};
    }
    Harvest result = stop_and_collect(cpu, space);
    if (!is_atomic()) {
        guard.release();
    }
    spend_copy_time(cpu, result);
    return result;
}

void Sink::drain(Processor& cpu, const BufferPart& space, Occasion occasion,
                 const std::function<bool(const Harvest&)>& hand_over) {
    const SpinLock::Guard guard(spin_lock(), cpu);
    if (occasion == Occasion::Pause && users_ != 1) {
        hand_over({.frames = space.part(0, 0), .users = users_});
        return;
    }
    const Harvest result = stop_and_collect(cpu, space);
    spend_copy_time(cpu, result);
    if (hand_over(result)) {
        const bool is_as_linux =
            occasion == Occasion::Pause && machine().driver.pause_restart == DriverParams::PauseRestart::Linux;
        is_stopped_ = !(is_as_linux ? rearm_capture(cpu) : restart_capture(cpu));
    }
}

Harvest Sink::stop_and_collect(Processor& cpu, const BufferPart& space) {
    is_stopped_ = true;
    Harvest result = collect(cpu, space);
    result.users = users_;
    const std::uint64_t size = result.frames.size;
    if (!lease().window && (size > space.size || (writes_frames() && size % frame_size != 0))) {
        throw std::logic_error("the driver of " + name() + " must collect() whole frames, and no more than fit");
    }
    return result;
}

Bytes Sink::read_out(Processor& cpu, const Register& data, std::uint64_t size) const {
    Bytes bytes;
    while (bytes.size() < size) {
        put_le(bytes, read(cpu, data));
    }
    return bytes;
}

Harvest Sink::keep_read_out(ByteView frames, const BufferPart& space, bool lost) const {
    machine().memory.store_read_out(name(), frames, space.buffer, space.offset);
    return with_barrier({space.part(0, frames.size()), lost});
}

Harvest Sink::copy_newest(const Harvest& held, const BufferPart& space, std::uint64_t usable) const {
    const std::uint64_t excess = held.frames.size > space.size ? held.frames.size - usable : 0;
    const std::uint64_t size = held.frames.size - excess;
    machine().memory.pass_over(held.frames.part(0, excess), Loss::RingFull);
    machine().memory.copy(held.frames.part(excess, size), space.buffer, space.offset);
    return with_barrier(
        {.frames = space.part(0, size), .lost = held.lost || excess != 0, .reading = held.reading, .copied = size});
}

Harvest Sink::with_barrier(const Harvest& harvest) const {
    if (harvest.lost && harvest.frames.size != 0 && writes_frames()) {
        machine().memory.write_barrier(harvest.frames);
    }
    return harvest;
}

bool Sink::restart_capture(Processor& cpu) {
    stop_capture(cpu);
    return start_capture(cpu);
}

void Sink::spend_copy_time(Processor& cpu, const Harvest& harvest) const {
    Costs& costs = machine().records.costs;
    if (harvest.copied != 0) {
        costs.copies.add(copy_time(harvest.copied), harvest.copied);
    } else if (lease().window && harvest.frames.size != 0) {
        costs.copies_saved.add(copy_time(harvest.frames.size), harvest.frames.size);
    }
    cpu.delay(copy_time(harvest.copied));
}

}  // namespace tracefab::os
