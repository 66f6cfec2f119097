#include "software/linux/coresight/arm/stm_driver.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <utility>

#include "tracefab/base/management.hpp"
#include "tracefab/formats/stp/message.hpp"
#include "tracefab/stm/stm_registers.hpp"

namespace tracefab::os {

StmSource StmDriver::describe(TraceId id) const {
    return {name(), stm::trace_id.of(raw(id)) | mask_of(stm::timestamps, stm::enable)};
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
    write(cpu, stm::tcsr, describe(id).stmtcsr);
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

void StmDriver::send(Processor& cpu, const StmWrite& write) const {
    const Window ports = *description().window();
    stp::Port port{.channel = stp::Channel{write.channel}, .has_timestamp = true, .is_guaranteed = write.is_guaranteed};
    if (port.offset() >= ports.size) {
        throw InputError("the workload", fmt::format("it writes to channel {}, but {} has only channels 0 to {}",
                                                     write.channel, name(), ports.size / stp::Port::size - 1));
    }
    for (std::string_view rest = write.text; !rest.empty(); port.has_timestamp = false) {
        std::uint64_t value = 0;
        const auto bytes = static_cast<unsigned>(std::bit_floor(std::min(rest.size(), sizeof value)));
        std::memcpy(&value, rest.data(), bytes);
        cpu.write(ports.base + port.offset(), bytes, value);
        rest.remove_prefix(bytes);
    }
    port.kind = stp::Kind::Flag;
    cpu.write(ports.base + port.offset(), 1, 0);
}

}  // namespace tracefab::os
