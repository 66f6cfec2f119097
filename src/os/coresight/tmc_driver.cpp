#include "os/coresight/tmc_driver.hpp"

#include <algorithm>

#include "tracefab/base/management.hpp"

namespace tracefab::os {

void TmcDriver::probe(Processor& cpu) {
    identify(cpu);
    alignment_ = std::max<std::uint64_t>(frame_size, 1U << tmc::id_memory_width.get(read(cpu, management::devid)));
}

void TmcDriver::wait_until_ready(Processor& cpu) const {
    wait_for(cpu, {.name = "ready", .where = tmc::sts, .bit = tmc::ready, .complaint = "TMC to be Ready"});
}

void TmcDriver::flush_and_stop(Processor& cpu) const {
    const std::uint32_t control = read(cpu, tmc::ffcr) | tmc::stop_on_flush.mask();
    write(cpu, tmc::ffcr, control);
    write(cpu, tmc::ffcr, control | tmc::flush_manual.mask());
    wait_for(cpu, {.name = "flush",
                   .where = tmc::ffcr,
                   .bit = tmc::flush_manual,
                   .set = false,
                   .complaint = "completion of Manual Flush"});
    wait_until_ready(cpu);
}

void TmcDriver::enable_circular_capture(Processor& cpu) const {
    write(cpu, tmc::ffcr,
          mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion, tmc::flush_on_flush_in,
                  tmc::flush_on_trigger_event, tmc::trigger_on_trigger_in));
    write(cpu, tmc::trg, 0);
    write(cpu, tmc::ctl, tmc::capture_enable.mask());
}

std::uint64_t TmcDriver::read_pointer(Processor& cpu, const Register& low, const Register& high) const {
    const std::uint64_t low_word = read(cpu, low);
    return std::uint64_t{read(cpu, high)} << 32U | low_word;
}

void TmcDriver::write_pointer(Processor& cpu, const Register& low, const Register& high, std::uint64_t value) const {
    write(cpu, low, static_cast<std::uint32_t>(value));
    write(cpu, high, value >> 32U);
}

std::uint64_t TmcDriver::usable(const BufferPart& space) const {
    return round_down(space.size, alignment_);
}

}  // namespace tracefab::os
