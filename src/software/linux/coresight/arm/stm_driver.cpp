#include "software/linux/coresight/arm/stm_driver.hpp"

#include <utility>

#include "tracefab/base/management.hpp"
#include "tracefab/stm/stm_registers.hpp"

namespace tracefab::os {

std::uint32_t StmDriver::control_for(TraceId id) {
    return stm::trace_id.of(raw(id)) | mask_of(stm::timestamps, stm::enable);
}

void StmDriver::load_module(Processor& cpu) {
    if (!std::exchange(is_loaded_, true)) {
        identify(cpu);
        read(cpu, stm::feat2r);
        read(cpu, management::devid);
    }
}

bool StmDriver::enable(Processor& cpu, TraceId id) {
    if (std::exchange(is_enabled_, true)) {
        return false;
    }
    load_module(cpu);
    unlock(cpu);
    write(cpu, stm::sptrigcsr, stm::atb_trigger_on_store.mask());
    write(cpu, stm::spscr, 0);
    write(cpu, stm::sper, UINT32_MAX);
    lock(cpu);
    unlock(cpu);
    write(cpu, stm::syncr, stm::sync_bytes.mask());
    write(cpu, stm::tcsr, control_for(id));
    lock(cpu);
    return true;
}

void StmDriver::disable(Processor& cpu) {
    unlock(cpu);
    write(cpu, stm::tcsr, stm::enable.replace(read(cpu, stm::tcsr), 0));
    lock(cpu);
    unlock(cpu);
    write(cpu, stm::sper, 0);
    write(cpu, stm::sptrigcsr, 0);
    lock(cpu);
    wait_for(cpu, {.name = "STM not busy", .where = stm::tcsr, .bit = stm::busy, .set = false});
    is_enabled_ = false;
}

void StmDriver::send(Processor& cpu, const stp::Port& port, unsigned bytes, std::uint64_t value) const {
    cpu.write(description().window()->base + port.offset(), bytes, value);
}

}  // namespace tracefab::os
