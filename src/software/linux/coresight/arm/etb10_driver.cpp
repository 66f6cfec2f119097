#include "software/linux/coresight/arm/etb10_driver.hpp"

#include "tracefab/tmc/etb10_registers.hpp"

namespace tracefab::os {

void Etb10Driver::probe(Processor& cpu) {
    identify(cpu);
    ram_size_ = std::uint64_t{read(cpu, etb10::rdp)} * etb10::word_size;
    clear_stale_claim_locked(cpu);
}

bool Etb10Driver::start_capture(Processor& cpu) {
    if (!claim_locked(cpu)) {
        return false;
    }
    clear_and_enable(cpu);
    debug(cpu, "ETB enabled");
    return true;
}

void Etb10Driver::clear_and_enable(Processor& cpu) {
    unlock(cpu);
    write(cpu, etb10::rwp, 0);
    for (std::uint64_t cleared = 0; cleared < ram_size_; cleared += etb10::word_size) {
        write(cpu, etb10::rwd, 0);
    }
    for (const Register& pointer : {etb10::rwp, etb10::rrp, etb10::trg}) {
        write(cpu, pointer, 0);
    }
    write(cpu, etb10::ffcr, mask_of(etb10::enable_formatting, etb10::stop_on_trigger_event));
    write(cpu, etb10::ctl, etb10::capture_enable.mask());
    lock(cpu);
}

void Etb10Driver::flush_and_stop(Processor& cpu) {
    unlock(cpu);
    const std::uint32_t control = read(cpu, etb10::ffcr) | etb10::stop_on_flush.mask();
    write(cpu, etb10::ffcr, control);
    write(cpu, etb10::ffcr, control | etb10::flush_manual.mask());
    wait_for(cpu, {.name = "flush",
                   .where = etb10::ffcr,
                   .bit = etb10::flush_manual,
                   .set = false,
                   .complaint = "completion of Manual Flush"});
    write(cpu, etb10::ctl, 0);
    wait_for(
        cpu,
        {.name = "stopped", .where = etb10::ffsr, .bit = etb10::formatter_stopped, .complaint = "Formatter to Stop"});
    lock(cpu);
}

void Etb10Driver::stop_capture(Processor& cpu) {
    flush_and_stop(cpu);
    if (lease().is_sysfs) {
        lease().captured = read_ram(cpu, {lease().memory.data, 0, ram_size_});
    }
    machine().memory.give_up(name(), {{.size = ram_size_}, 0, ram_size_}, Loss::Unread);
    disclaim_locked(cpu);
    debug(cpu, "ETB disabled");
}

Harvest Etb10Driver::collect(Processor& cpu, const BufferPart& space) {
    flush_and_stop(cpu);
    Harvest harvest = read_ram(cpu, space);
    // Unlike a TMC's driver, this one leaves the sink running.
    clear_and_enable(cpu);
    return harvest;
}

Harvest Etb10Driver::read_ram(Processor& cpu, const BufferPart& space) {
    unlock(cpu);
    const std::uint64_t oldest = std::uint64_t{read(cpu, etb10::rrp)} * etb10::word_size;
    const std::uint64_t end = round_down(std::uint64_t{read(cpu, etb10::rwp)} * etb10::word_size, frame_size);
    const bool is_full = etb10::full.is_set(read(cpu, etb10::sts));
    const std::uint64_t held = is_full ? ram_size_ : (end + ram_size_ - oldest) % ram_size_;
    const std::uint64_t size = std::min(held, round_down(space.size, frame_size));
    machine().memory.give_up(name(), {{.size = ram_size_}, end + ram_size_ - held, held - size}, Loss::RingFull);
    write(cpu, etb10::rrp, (end + ram_size_ - size) % ram_size_ / etb10::word_size);
    const Bytes frames = read_out(cpu, etb10::rrd, size);
    lock(cpu);
    return keep_read_out(frames, space, is_full || size < held);
}

}  // namespace tracefab::os
