#include "software/linux/coresight/arm/tpiu_driver.hpp"

#include <bit>

#include "tracefab/tpiu/tpiu_registers.hpp"

namespace tracefab::os {

void TpiuDriver::probe(Processor& cpu) {
    identify(cpu);
    flush_and_stop(cpu);
}

bool TpiuDriver::start_capture(Processor& cpu) {
    unlock(cpu);
    write(cpu, tpiu::cpsr, std::bit_floor(read(cpu, tpiu::spsr)));
    write(cpu, tpiu::ffcr, mask_of(tpiu::enable_formatting, tpiu::enable_continuous));
    lock(cpu);
    debug(cpu, "TPIU enabled");
    return true;
}

void TpiuDriver::stop_capture(Processor& cpu) {
    flush_and_stop(cpu);
    debug(cpu, "TPIU disabled");
}

void TpiuDriver::flush_and_stop(Processor& cpu) {
    unlock(cpu);
    write(cpu, tpiu::ffcr, tpiu::stop_on_flush.mask());
    write(cpu, tpiu::ffcr, mask_of(tpiu::stop_on_flush, tpiu::flush_manually));
    wait_for(cpu, {.name = "flush", .where = tpiu::ffcr, .bit = tpiu::flush_manually, .set = false});
    wait_for(cpu, {.name = "stopped", .where = tpiu::ffsr, .bit = tpiu::formatter_stopped});
    lock(cpu);
}

}  // namespace tracefab::os
