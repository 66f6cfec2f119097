#include "software/linux/coresight/arm/etf_driver.hpp"

namespace tracefab::os {

void EtfDriver::probe(Processor& cpu) {
    TmcDriver::probe(cpu);
    ram_size_ = std::uint64_t{read(cpu, tmc::rsz)} * tmc::word_size;
}

bool EtfDriver::enable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) {
    if (link_users_ == 0) {
        if (!begin_programming(cpu, "Failed to enable : TMC is not ready")) {
            return false;
        }
        write(cpu, tmc::mode, raw(tmc::Mode::HardwareFifo));
        write(cpu, tmc::ffcr, mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion));
        write(cpu, tmc::bufwm, 0);
        write(cpu, tmc::ctl, tmc::capture_enable.mask());
        lock(cpu);
        debug(cpu, "TMC-ETF enabled");
    }
    ++link_users_;
    return true;
}

void EtfDriver::disable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) {
    if (--link_users_ == 0) {
        unlock(cpu);
        flush_and_stop(cpu);
        write(cpu, tmc::ctl, 0);
        disclaim(cpu);
        lock(cpu);
        debug(cpu, "TMC-ETF disabled");
    }
}

bool EtfDriver::start_capture(Processor& cpu) {
    if (!begin_programming(cpu, sink_not_ready)) {
        return false;
    }
    program_as_sink(cpu);
    debug(cpu, "TMC-ETB/ETF enabled");
    return true;
}

bool EtfDriver::rearm_capture(Processor& cpu) {
    const bool is_ready = unlock_when_ready(cpu, sink_not_ready);
    if (is_ready) {
        program_as_sink(cpu);
    }
    return is_ready;
}

void EtfDriver::program_as_sink(Processor& cpu) {
    write(cpu, tmc::mode, raw(tmc::Mode::Circular));
    enable_circular_capture(cpu);
}

void EtfDriver::stop_capture(Processor& cpu) {
    unlock(cpu);
    flush_and_stop(cpu);
    if (lease().is_sysfs) {
        dump(cpu);
    }
    // Until now a harvest could have read the stopped RAM again.
    machine().memory.give_up(name(), {{.size = ram_size_}, 0, ram_size_}, Loss::Unread);
    write(cpu, tmc::ctl, 0);
    lock(cpu);
    disclaim_locked(cpu);
    debug(cpu, "TMC-ETB/ETF disabled");
}

void EtfDriver::dump(Processor& cpu) {
    const bool lost = tmc::full.is_set(read(cpu, tmc::sts));
    Bytes frames;
    for (std::uint32_t word = read(cpu, tmc::rrd); word != tmc::no_data; word = read(cpu, tmc::rrd)) {
        if (frames.size() == ram_size_) {
            machine().records.warn(name() +
                                   " had been disabled behind the driver's back, so its RRD never reads as "
                                   "empty; Linux would read on past the end of its buffer");
            break;
        }
        put_le(frames, word);
    }
    lease().captured = keep_read_out(frames, {lease().memory.data}, lost);
}

Harvest EtfDriver::collect(Processor& cpu, const BufferPart& space) {
    unlock(cpu);
    flush_and_stop(cpu);
    const SinkReading reading = read_pointers(cpu);
    std::uint64_t oldest = raw(reading.read_pointer);
    const std::uint64_t end = raw(reading.write_pointer);
    bool lost = tmc::full.is_set(reading.status);
    std::uint64_t size = lost ? ram_size_ : (end - oldest) % ram_size_;
    const Buffer ram{.size = ram_size_};
    if (size > space.size) {
        machine().memory.pass_over(name(), {ram, oldest, size - usable(space)}, Loss::RingFull);
        size = usable(space);
        oldest = (end - size) % ram_size_;
        write_pair(cpu, tmc::rrp, tmc::rrphi, oldest);
        lost = true;
    }
    const Bytes frames = read_out(cpu, tmc::rrd, size);
    lock(cpu);
    return {keep_read_out(frames, space, lost).frames, lost, reading};
}

}  // namespace tracefab::os
