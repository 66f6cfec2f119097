// How the ETM's driver saves its unit before an idle state, and restores it afterwards.
#include "software/linux/coresight/arm/etm4_driver.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/trace_filter.hpp"

namespace tracefab::os {

bool Etm4Driver::is_saved_in_idle() const {
    if (is_linux_73() && is_ete()) {
        return true;
    }
    if (machine().driver.pm_save != DriverParams::PmSave::Firmware) {
        return machine().driver.pm_save == DriverParams::PmSave::Always;
    }
    // Before 7.3, the first unit that is probed decides for all.
    const ComponentDescription& asked = is_linux_73() ? description() : *machine().firmware.first(Role::Source);
    return asked.find_parameter("loses_context").value_or(0) != 0;
}

std::vector<Register> Etm4Driver::saved_registers() const {
    using namespace etm4;
    std::vector<Register> all;
    const auto add = [&all](std::initializer_list<Register> groups) {
        for (unsigned index = 0; index < groups.begin()->count; ++index) {
            for (const Register& group : groups) {
                all.push_back(group[group.first + index]);
            }
        }
    };
    // Before 7.3 the enable comes back first, and only the OS lock keeps the unit from running half programmed.
    if (!is_linux_73()) {
        add({prgctlr});
    }
    add({configr, auxctlr, eventctl0r, eventctl1r});
    if (id3_stall_control.is_set(features_[3])) {
        add({stallctlr});
    }
    add({tsctlr, syncpr, ccctlr, bbctlr, traceidr, victlr, viiectlr, vissctlr});
    add({seqevr});
    add({seqrstevr, seqstr, extinselr});
    add({cntrldvr, cntctlr, cntvr});
    add({rsctlr});
    add({ssccr0, sscsr0});
    add({acvr, acatr});
    add({cidcvr0, vmidcvr0, cidcctlr0, vmidcctlr0});
    return all;
}

bool Etm4Driver::save_for_idle(Processor& cpu) {
    unlock(cpu);
    set_os_lock(cpu, true);
    bool is_saved = wait_for(
        cpu,
        {.name = "save_stable", .where = etm4::statr, .bit = etm4::status_stable, .complaint = "PM Stable Status"});
    if (is_saved) {
        if (is_linux_73() && !is_paused_) {
            stop_unit(cpu);
        }
        saved_.registers.clear();
        for (const Register& each : saved_registers()) {
            saved_.registers.emplace_back(each, read_whole(cpu, each));
        }
        saved_.claim_tags = read(cpu, management::claimclr);
        saved_.power_request = has_power_control() ? read(cpu, etm4::pdcr) : 0;
        is_saved = wait_for(
            cpu,
            {.name = "save_idle", .where = etm4::statr, .bit = etm4::status_idle, .complaint = "Idle Trace Status"});
    }
    if (!is_saved) {
        // Linux 7.3 leaves the unit disabled here, if it had got that far.
        set_os_lock(cpu, false);
    } else if (has_power_control()) {
        write(cpu, etm4::pdcr, etm4::keep_powered.replace(saved_.power_request, 0));
    }
    lock(cpu);
    return is_saved;
}

void Etm4Driver::restore_after_idle(Processor& cpu) {
    unlock(cpu);
    write(cpu, management::claimset, saved_.claim_tags);
    for (const auto& [which, value] : saved_.registers) {
        write(cpu, which, value);
    }
    write(cpu, management::claimset, saved_.claim_tags);
    if (has_power_control()) {
        write(cpu, etm4::pdcr, saved_.power_request);
    }
    set_os_lock(cpu, false);
    if (is_linux_73() && !is_paused_) {
        start_unit(cpu);
    }
    lock(cpu);
}

void Etm4Driver::save_core(Processor& cpu) {
    if (is_ete() && !is_linux_73() && is_saved_in_idle()) {
        saved_.filter = read_whole(cpu, trace_filter::trfcr);
    }
}

void Etm4Driver::restore_core(Processor& cpu) {
    if (is_ete() && !is_linux_73() && is_saved_in_idle()) {
        write(cpu, trace_filter::trfcr, saved_.filter);
    }
}

}  // namespace tracefab::os
