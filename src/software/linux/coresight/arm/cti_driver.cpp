#include "software/linux/coresight/arm/cti_driver.hpp"

namespace tracefab::os {

bool CtiDriver::enable(Processor& cpu) const {
    if (!claim_locked(cpu)) {
        return false;
    }
    unlock(cpu);
    write(cpu, cti::control, 0);
    for (unsigned number = 0; number < cti::triggers; ++number) {
        write(cpu, cti::inen[number], channels_.of_inputs[number]);
        write(cpu, cti::outen[number], channels_.of_outputs[number]);
    }
    write(cpu, cti::gate, cti::all_channels.mask());
    write(cpu, cti::appset, 0);
    write(cpu, cti::control, cti::enable.mask());
    lock(cpu);
    return true;
}

void CtiDriver::disable(Processor& cpu) const {
    unlock(cpu);
    write(cpu, cti::control, 0);
    disclaim(cpu);
    lock(cpu);
}

}  // namespace tracefab::os
