#include "software/linux/coresight/arm/catu_driver.hpp"

#include "tracefab/base/management.hpp"
#include "tracefab/tmc/catu_registers.hpp"

namespace tracefab::os {

const ComponentDescription* catu_of(const PlatformDescription& firmware, const ComponentDescription& etr) {
    const ComponentDescription& next = firmware.target(etr.outputs.front());
    return next.type->role == Role::Translator ? &next : nullptr;
}

void CatuDriver::probe(Processor& cpu) {
    identify(cpu);
    address_width_ = catu::id_address_width.get(read(cpu, management::devid));
    clear_stale_claim_locked(cpu);
}

void CatuDriver::wait_until_ready(Processor& cpu) {
    if (!wait_for(cpu, {.name = "ready", .where = catu::status, .bit = catu::ready})) {
        print(cpu, "Timeout while waiting for READY");
    }
}

bool CatuDriver::enable(Processor& cpu, const EtrBuffer& buffer) {
    constexpr std::uint32_t write_back_read_allocate = 0x7;
    constexpr std::uint32_t non_secure_data = 0x2;
    const bool translates = buffer.mode == EtrBuffer::Mode::Catu;
    unlock(cpu);
    wait_until_ready(cpu);
    const bool is_ours = !catu::enable.is_set(read(cpu, catu::control)) && claim(cpu);
    if (is_ours) {
        if (translates) {
            write(cpu, catu::axictrl,
                  catu::read_cache.of(write_back_read_allocate) | catu::read_protection.of(non_secure_data));
        }
        write_pair(cpu, catu::sladdrlo, catu::sladdrhi, translates ? raw(buffer.table.base) : 0);
        write_pair(cpu, catu::inaddrlo, catu::inaddrhi, translates ? raw(buffer.address) : 0);
        write(cpu, catu::irqen, 0);
        write(cpu, catu::mode, catu::translate.when(translates));
        write(cpu, catu::control, catu::enable.mask());
        debug(cpu, translates ? "Enabled in Translate mode" : "Enabled in Pass through mode");
    }
    lock(cpu);
    return is_ours;
}

void CatuDriver::disable(Processor& cpu) {
    unlock(cpu);
    write(cpu, catu::control, 0);
    disclaim(cpu);
    wait_until_ready(cpu);
    debug(cpu, "Disabled");
    lock(cpu);
}

}  // namespace tracefab::os
