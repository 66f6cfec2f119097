#include "os/coresight/etm4_driver.hpp"

#include <fmt/core.h>

#include <bit>

#include "tracefab/base/management.hpp"

namespace tracefab::os {
namespace {

constexpr std::uint32_t default_cycle_threshold = 256;
constexpr unsigned timestamp_selector = etm4::rsctlr.first;

std::uint32_t configuration_for(const TraceOptions& options) {
    return etm4::branch_broadcast.when(options.branch_broadcast) | etm4::cycle_counting.when(options.cycle_accurate) |
           etm4::trace_context_id.when(options.context_id) | etm4::timestamping.when(options.timestamps) |
           etm4::return_stack.when(options.return_stack);
}

}  // namespace

void Etm4Driver::probe(Processor& cpu) {
    identify(cpu);
    const CpuId owner = *description().cpu;
    cpu.call_on(machine().processor(owner), machine().os.cross_call_time,
                [this](Processor& there) { read_features(there); });
    print(cpu, fmt::format("CPU{}: etm v{}.{} initialized", raw(owner), etm4::id1_major_version.get(features_[1]),
                           etm4::id1_minor_version.get(features_[1])));
}

void Etm4Driver::read_features(Processor& cpu) {
    read(cpu, etm4::oslsr);
    // Linux also writes TRCOSLAR here, which the software lock drops.
    unlock(cpu);
    for (const unsigned number : {0, 1, 2, 3, 4, 5}) {
        features_[number] = read(cpu, etm4::idr[number]);
    }
    speculation_depth_ = read(cpu, etm4::idr_speculation);
    authentication_ = read(cpu, management::authstatus);
    lock(cpu);
}

bool Etm4Driver::enable(Processor& cpu, const TraceOptions& options, TraceId id) {
    const Awaited idle{
        .name = "idle", .where = etm4::statr, .bit = etm4::status_idle, .complaint = "Idle Trace Status"};
    unlock(cpu);
    write(cpu, etm4::oslar, 0);
    bool enabled = claim(cpu);
    if (enabled) {
        write(cpu, etm4::prgctlr, 0);
        wait_for(cpu, idle);
        program(cpu, options, id);
        write(cpu, etm4::pdcr, read(cpu, etm4::pdcr) | etm4::keep_powered.mask());
        write(cpu, etm4::prgctlr, etm4::enable.mask());
        enabled = wait_for(
            cpu, {.name = "running", .where = idle.where, .bit = idle.bit, .set = false, .complaint = idle.complaint});
    }
    lock(cpu);
    return enabled;
}

void Etm4Driver::disable(Processor& cpu) {
    unlock(cpu);
    write(cpu, etm4::pdcr, etm4::keep_powered.replace(read(cpu, etm4::pdcr), 0));
    write(cpu, etm4::prgctlr, etm4::enable.replace(read(cpu, etm4::prgctlr), 0));
    // This does not wait for the FIFO to drain; only IDLE would.
    wait_for(
        cpu,
        {.name = "stable", .where = etm4::statr, .bit = etm4::status_stable, .complaint = "PM stable Trace Status"});
    read(cpu, etm4::sscsr0);
    for (unsigned number = 0; number < etm4::cntvr.count; ++number) {
        read(cpu, etm4::cntvr[number]);
    }
    disclaim(cpu);
    lock(cpu);
}

void Etm4Driver::program(Processor& cpu, const TraceOptions& options, TraceId id) {
    using namespace etm4;
    const DriverParams& driver = machine().driver;
    write(cpu, configr, configuration_for(options));
    for (const Register& unused : {auxctlr, eventctl0r, eventctl1r}) {
        clear(cpu, unused);
    }
    if (id3_stall_control.is_set(features_[3])) {
        const std::uint32_t level = raw(driver.etm_stall) - raw(DriverParams::Stall::Level0);
        write(cpu, stallctlr,
              driver.etm_stall == DriverParams::Stall::Off ? 0 : instruction_stall.mask() | stall_level.of(level));
    }
    write(cpu, tsctlr, options.timestamps ? timestamp_selector : event_never);
    write(cpu, syncpr, std::countr_zero(driver.etm_sync_period));
    write(cpu, ccctlr, options.cycle_accurate ? default_cycle_threshold : 0);
    clear(cpu, bbctlr);
    write(cpu, traceidr, raw(id));
    write(cpu, victlr,
          event.of(event_always) | mask_of(view_started, exclude_el2) | exclude_el0.when(options.exclude_user) |
              exclude_el1.when(options.exclude_kernel));
    for (const Register& unused : {viiectlr, vissctlr, seqevr, seqrstevr, seqstr, extinselr}) {
        clear(cpu, unused);
    }
    program_resources(cpu, options.timestamps);
}

void Etm4Driver::program_resources(Processor& cpu, bool request_timestamps) {
    using namespace etm4;
    // Counter 0 reloads with 1, and the first selector watches it reach zero: a timestamp as often as the ETM will.
    for (unsigned number = 0; number < cntvr.count; ++number) {
        const bool used = request_timestamps && number == 0;
        write(cpu, cntrldvr[number], used ? 1 : 0);
        write(cpu, cntctlr[number], used ? event.of(event_always) | counter_reloads_itself.mask() : 0);
        write(cpu, cntvr[number], used ? 1 : 0);
    }
    for (unsigned number = rsctlr.first; number < rsctlr.first + rsctlr.count; ++number) {
        const bool used = request_timestamps && number == timestamp_selector;
        write(cpu, rsctlr[number], used ? resource_group.of(group_counters) | resource_select.of(1) : 0);
    }
    clear(cpu, ssccr0);
    clear(cpu, sscsr0);
    for (unsigned number = 0; number < acvr.count; ++number) {
        clear(cpu, acvr[number]);
        clear(cpu, acatr[number]);
    }
    for (const Register& unused : {cidcvr0, cidcctlr0, vmidcvr0, vmidcctlr0}) {
        clear(cpu, unused);
    }
}

void Etm4Driver::clear(Processor& cpu, const Register& array) {
    for (unsigned number = array.first; number < array.first + array.count; ++number) {
        write(cpu, array[number], 0);
    }
}

TraceSource Etm4Driver::describe(const TraceOptions& options, TraceId id) const {
    return {*description().cpu,
            {.trcconfigr = configuration_for(options) | etm4::config_reads_one.mask(),
             .trctraceidr = raw(id),
             .trcidr0 = features_[0],
             .trcidr1 = features_[1],
             .trcidr2 = features_[2],
             .trcidr8 = speculation_depth_,
             .trcauthstatus = authentication_},
            std::nullopt,
            name()};
}

}  // namespace tracefab::os
