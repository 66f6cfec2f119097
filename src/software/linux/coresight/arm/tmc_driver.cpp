#include "software/linux/coresight/arm/tmc_driver.hpp"

#include <algorithm>

#include "tracefab/base/management.hpp"

namespace tracefab::os {

void TmcDriver::probe(Processor& cpu) {
    part_ = identify(cpu);
    device_id_ = read(cpu, management::devid);
    clear_stale_claim_locked(cpu);
}

bool TmcDriver::begin_programming(Processor& cpu, std::string_view refusal) const {
    if (!claim_locked(cpu)) {
        return false;
    }
    if (unlock_when_ready(cpu, refusal)) {
        return true;
    }
    disclaim_locked(cpu);
    return false;
}

bool TmcDriver::unlock_when_ready(Processor& cpu, std::string_view refusal) const {
    unlock(cpu);
    if (wait_until_ready(cpu) || machine().driver.version == DriverParams::Version::Linux61) {
        return true;
    }
    print(cpu, refusal);
    lock(cpu);
    return false;
}

bool TmcDriver::wait_until_ready(Processor& cpu) const {
    return wait_for(cpu, {.name = "ready", .where = tmc::sts, .bit = tmc::ready, .complaint = "TMC to be Ready"});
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
                  tmc::flush_on_trigger_event, tmc::trigger_on_trigger_in) |
              tmc::stop_on_flush.when(lease().stops_on_flush));
    write(cpu, tmc::trg, 0);
    write(cpu, tmc::ctl, tmc::capture_enable.mask());
    lock(cpu);
}

SinkReading TmcDriver::read_pointers(Processor& cpu) const {
    const Address oldest{read_pair(cpu, tmc::rrp, tmc::rrphi)};
    const Address end{read_pair(cpu, tmc::rwp, tmc::rwphi)};
    return {read(cpu, tmc::sts), oldest, end};
}

std::uint64_t TmcDriver::usable(const BufferPart& space) const {
    return round_down(space.size, std::max<std::uint64_t>(frame_size, 1U << tmc::id_memory_width.get(device_id_)));
}

}  // namespace tracefab::os
