#include "software/linux/coresight/riscv/link_drivers.hpp"

#include <fmt/core.h>

#include "software/linux/coresight/paths.hpp"
#include "tracefab/riscv/atb_bridge_registers.hpp"

namespace tracefab::os {

void RvFunnelDriver::close_unused_inputs(Processor& cpu) const {
    std::uint32_t unused = 0;
    for (unsigned input = 0; input < users_.size(); ++input) {
        unused |= riscv::input_disabled[input].when(users_[input] == 0);
    }
    write(cpu, riscv::funnel_dis_input, unused);
}

bool RvFunnelDriver::enable_link(Processor& cpu, unsigned input, unsigned /*output*/) {
    if (users_.at(input)++ == 0) {
        close_unused_inputs(cpu);
        debug(cpu, fmt::format("funnel input {} enabled", input));
    }
    if (all_users_++ == 0) {
        switch_on(cpu, 0);
    }
    return true;
}

void RvFunnelDriver::disable_link(Processor& cpu, unsigned input, unsigned /*output*/) {
    if (--all_users_ == 0) {
        switch_off(cpu, 0);
    }
    if (--users_.at(input) == 0) {
        close_unused_inputs(cpu);
        debug(cpu, fmt::format("funnel input {} disabled", input));
    }
}

void RvAtbBridgeDriver::probe(Processor& cpu) {
    activate(cpu);
    settings_ = riscv::bridge_id.of(raw(id_of_bridge(machine().firmware, description())));
}

bool RvAtbBridgeDriver::enable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) {
    if (users_++ == 0) {
        write(cpu, riscv::bridge_control, settings_ | riscv::active.mask());
        switch_on(cpu, settings_);
        debug(cpu, "ATB bridge enabled");
    }
    return true;
}

void RvAtbBridgeDriver::disable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) {
    if (--users_ == 0) {
        switch_off(cpu, settings_);
        debug(cpu, "ATB bridge disabled");
    }
}

}  // namespace tracefab::os
