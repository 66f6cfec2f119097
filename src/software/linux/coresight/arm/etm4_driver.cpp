#include "software/linux/coresight/arm/etm4_driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "software/linux/coresight/arm/core_barriers.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/etm4/ete_registers.hpp"

namespace tracefab::os {
namespace {

constexpr std::uint32_t default_cycle_threshold = 256;
constexpr Awaited is_idle{
    .name = "idle", .where = etm4::statr, .bit = etm4::status_idle, .complaint = "Idle Trace Status"};
constexpr Awaited is_running{
    .name = "running", .where = etm4::statr, .bit = etm4::status_idle, .set = false, .complaint = "Idle Trace Status"};

/// The counters, and the events that they drive.
struct CounterSetup {
    struct Counter {
        std::uint32_t reload = 0;
        std::uint32_t control = 0;
        std::uint32_t value = 0;
    };

    /// The resource selector that watches a counter reach zero.
    static constexpr std::uint32_t at_zero(unsigned counter) { return etm4::rsctlr.first + counter; }
    static constexpr std::uint32_t both_at_zero =
        etm4::event_is_pair.mask() | etm4::event_pair.of(etm4::rsctlr.first / 2);
    static constexpr std::uint32_t free_running =
        etm4::event.of(etm4::event_always) | etm4::counter_reloads_itself.mask();

    std::vector<Counter> counters;
    std::uint32_t timestamp_event = etm4::event_never;
    std::uint32_t view_event = etm4::event_always;
    std::uint32_t sequencer_event = etm4::event_never;
};

CounterSetup timestamp_counter(const TraceOptions& options) {
    if (!options.timestamps || options.timestamp_interval == longest_timestamp_interval) {
        return {};
    }
    const std::uint32_t reload = 1U << (options.timestamp_interval - 1);
    return {.counters = {{reload, CounterSetup::free_running, reload}}, .timestamp_event = CounterSetup::at_zero(0)};
}

/// Counter 0 times a window, and counter 1 counts windows. As in Linux, this takes over the timestamps' counter.
void add_strobing(CounterSetup& setup, const TraceOptions& options, const DriverParams& driver,
                  std::span<const std::uint32_t> counts) {
    const std::uint32_t window = options.preset != 0 ? preset_window : driver.strobe_window;
    const std::uint32_t period = options.preset != 0 ? preset_periods.at(options.preset - 1) : driver.strobe_period;
    setup.counters = {
        {window, CounterSetup::free_running, counts[0]},
        {period, etm4::event.of(CounterSetup::at_zero(0)) | etm4::counter_reload_event.of(CounterSetup::both_at_zero),
         counts[1]}};
    setup.view_event = CounterSetup::at_zero(1);
    setup.sequencer_event = CounterSetup::both_at_zero;  // Linux sets it, though nothing watches the sequencer.
}

std::span<const AddressFilter> filters_of(const TraceOptions& options) {
    return options.filters != nullptr ? std::span<const AddressFilter>(options.filters->list)
                                      : std::span<const AddressFilter>{};
}

std::uint32_t configuration_for(const TraceOptions& options, const OsParams& os) {
    const std::uint32_t task_ids =
        os.vhe ? mask_of(etm4::trace_vmid, etm4::vmid_option) : etm4::trace_context_id.mask();
    return etm4::branch_broadcast.when(options.branch_broadcast) | etm4::cycle_counting.when(options.cycle_accurate) |
           (options.context_id ? task_ids : 0) | etm4::timestamping.when(options.timestamps) |
           etm4::return_stack.when(options.return_stack);
}

}  // namespace

void Etm4Driver::probe(Processor& cpu) {
    if (!is_ete()) {
        identify(cpu);
    }
    const CpuId owner = *description().cpu;
    machine().cross_call(cpu, owner, [this](Processor& there) { read_features(there); });
    const std::string version = is_ete() ? fmt::format("ete v1.{}", etm4::devarch_revision.get(architecture_))
                                         : fmt::format("etm v{}.{}", etm4::id1_major_version.get(features_[1]),
                                                       etm4::id1_minor_version.get(features_[1]));
    print(cpu, fmt::format("CPU{}: {} initialized", raw(owner), version));
}

void Etm4Driver::read_features(Processor& cpu) {
    if (is_ete()) {
        architecture_ = read(cpu, management::devarch);
        errata_ = known_errata(machine().firmware, machine().driver, cpu.id());
    }
    read(cpu, etm4::oslsr);
    // Of an ETMv4, Linux writes TRCOSLAR here too, which the software lock drops.
    if (is_ete()) {
        set_os_lock(cpu, false);
    }
    unlock(cpu);
    for (const unsigned number : {0, 1, 2, 3, 4, 5}) {
        features_[number] = read(cpu, etm4::idr[number]);
    }
    speculation_depth_ = read(cpu, etm4::idr_speculation);
    authentication_ = read(cpu, management::authstatus);
    clear_stale_claim(cpu);
    lock(cpu);
}

bool Etm4Driver::enable(Processor& cpu, const TraceOptions& options, TraceId id) {
    unlock(cpu);
    set_os_lock(cpu, false);
    bool enabled = claim(cpu);
    if (enabled) {
        write(cpu, etm4::prgctlr, 0);
        wait_for(cpu, is_idle);
        program(cpu, options, id);
        keep_powered(cpu, true);
        filter_ = filter_for(options);
        is_paused_ = options.starts_paused;
        enabled = options.starts_paused || start_unit(cpu);
    }
    lock(cpu);
    return enabled;
}

void Etm4Driver::set_os_lock(Processor& cpu, bool locked) {
    write(cpu, is_ete() ? ete::oslar : etm4::oslar, etm4::os_lock_key.when(locked));
    if (is_ete()) {
        cpu.execute(Barrier::Instruction);
    }
}

void Etm4Driver::keep_powered(Processor& cpu, bool keeps) {
    if (has_power_control()) {
        write(cpu, etm4::pdcr, etm4::keep_powered.replace(read(cpu, etm4::pdcr), keeps ? 1 : 0));
    }
}

std::uint32_t Etm4Driver::filter_for(const TraceOptions& options) const {
    using namespace trace_filter;
    return timestamp_clock.of(virtual_clock) | show_el2_context.when(machine().os.vhe) |
           allow_user.when(!options.exclude_user) | allow_kernel.when(!options.exclude_kernel);
}

void Etm4Driver::write_filter(Processor& cpu, std::uint32_t own, std::uint32_t of_virtual_machines) const {
    write(cpu, trace_filter::trfcr, own);
    if (machine().os.vhe && is_linux_73()) {
        write(cpu, trace_filter::trfcr_el12, of_virtual_machines);
    }
}

bool Etm4Driver::start_unit(Processor& cpu) {
    if (is_ete()) {
        write(cpu, ete::rsr, ete::resources_active.mask());
        write_filter(cpu, filter_, filter_ & ~trace_filter::show_el2_context.mask());
    }
    write(cpu, etm4::prgctlr, etm4::enable.mask());
    return wait_for(cpu, is_running);
}

void Etm4Driver::stop_unit(Processor& cpu) {
    const std::uint32_t control = read(cpu, etm4::prgctlr);
    if (is_ete()) {
        if (is_linux_73()) {
            write_filter(cpu, filter_ & ~trace_filter::any_level, filter_ & ~trace_filter::any_level);
        } else {
            prohibit_trace(cpu);
        }
        synchronise_trace(cpu, errata_);
    }
    write(cpu, etm4::prgctlr, etm4::enable.replace(control, 0));
    // This does not wait for the FIFO to drain; only IDLE would.
    wait_for(
        cpu,
        {.name = "stable", .where = etm4::statr, .bit = etm4::status_stable, .complaint = "PM stable Trace Status"});
}

void Etm4Driver::pause(Processor& cpu) {
    is_paused_ = true;
    unlock(cpu);
    stop_unit(cpu);
    lock(cpu);
}

void Etm4Driver::resume(Processor& cpu) {
    is_paused_ = false;
    unlock(cpu);
    start_unit(cpu);
    lock(cpu);
}

void Etm4Driver::disable(Processor& cpu) {
    unlock(cpu);
    keep_powered(cpu, false);
    stop_unit(cpu);
    read(cpu, etm4::sscsr0);
    for (unsigned number = 0; number < etm4::cntvr.count; ++number) {
        const std::uint32_t count = read(cpu, etm4::cntvr[number]);
        strobe_counts_[number] = is_strobing_ ? count : strobe_counts_[number];
    }
    if (is_linux_73()) {
        read(cpu, etm4::seqstr);
    }
    disclaim(cpu);
    lock(cpu);
    const bool is_started = is_for_perf_ && etm4::view_started.is_set(read(cpu, etm4::victlr));
    if (EventFilters* filters = std::exchange(start_stop_, nullptr)) {
        filters->is_started = is_started;
    }
}

std::uint32_t Etm4Driver::cycle_threshold_for(const TraceOptions& options) const {
    return std::max(options.cycle_threshold != 0 ? options.cycle_threshold : default_cycle_threshold,
                    etm4::id3_least_threshold.get(features_[3]));
}

void Etm4Driver::program(Processor& cpu, const TraceOptions& options, TraceId id) {
    using namespace etm4;
    const DriverParams& driver = machine().driver;
    CounterSetup setup = timestamp_counter(options);
    is_for_perf_ = options.is_for_perf;
    is_strobing_ = options.autofdo && !(std::exchange(has_strobed_, true) && driver.lose_strobing);
    if (is_strobing_) {
        add_strobing(setup, options, driver, strobe_counts_);
    }
    write(cpu, configr, configuration_for(options, machine().os));
    clear(cpu, {auxctlr, eventctl0r, eventctl1r});
    if (id3_stall_control.is_set(features_[3])) {
        const std::uint32_t level = raw(driver.etm_stall) - raw(DriverParams::Stall::Level0);
        write(cpu, stallctlr,
              driver.etm_stall == DriverParams::Stall::Off ? 0 : instruction_stall.mask() | stall_level.of(level));
    }
    write(cpu, tsctlr, setup.timestamp_event);
    write(cpu, syncpr, std::countr_zero(driver.etm_sync_period));
    write(cpu, ccctlr, options.cycle_accurate ? cycle_threshold_for(options) : 0);
    clear(cpu, {bbctlr});
    write(cpu, traceidr, raw(id));
    program_view(cpu, options, setup.view_event);
    for (unsigned number = 0; number < seqevr.count; ++number) {
        write(cpu, seqevr[number], number == 0 ? sequencer_forward.of(setup.sequencer_event) : 0);
    }
    clear(cpu, {seqrstevr, seqstr, extinselr});
    for (unsigned number = 0; number < cntvr.count; ++number) {
        const auto counter = number < setup.counters.size() ? setup.counters[number] : CounterSetup::Counter{};
        write(cpu, cntrldvr[number], counter.reload);
        write(cpu, cntctlr[number], counter.control);
        write(cpu, cntvr[number], counter.value);
    }
    for (unsigned number = 0; number < rsctlr.count; ++number) {
        write(cpu, rsctlr[CounterSetup::at_zero(number)],
              number < setup.counters.size() ? resource_group.of(group_counters) | selected_counter[number].mask() : 0);
    }
    program_comparators(cpu, options);
    if (options.event_at) {
        program_event(cpu, *options.event_at);
    }
}

void Etm4Driver::program_view(Processor& cpu, const TraceOptions& options, std::uint32_t view_event) {
    using namespace etm4;
    std::uint32_t ranges = 0;
    std::uint32_t points = 0;
    // Filter n has range n or comparator n, since the two kinds never come together.
    std::uint32_t comparator = 1;
    for (const AddressFilter& filter : filters_of(options)) {
        switch (filter.action) {
            case AddressFilter::Action::Range: ranges |= included_ranges.of(comparator); break;
            case AddressFilter::Action::Start: points |= start_comparators.of(comparator); break;
            case AddressFilter::Action::Stop: points |= stop_comparators.of(comparator); break;
        }
        comparator <<= 1U;
    }
    start_stop_ = points != 0 ? options.filters : nullptr;
    // Linux clears the configuration of a perf event, and with it what the probe had found of these.
    const std::uint32_t secure_levels = options.is_for_perf ? 0 : id3_secure_levels.get(features_[3]);
    const bool is_at_el2 = machine().os.vhe;
    write(cpu, victlr,
          event.of(view_event) | exclude_secure_levels.of(secure_levels) |
              view_started.when(start_stop_ == nullptr || start_stop_->is_started) |
              exclude_el0.when(options.exclude_user) | exclude_el1.when(options.exclude_kernel && !is_at_el2) |
              exclude_el2.when(options.exclude_kernel || !is_at_el2));
    write(cpu, viiectlr, ranges);
    write(cpu, vissctlr, points);
}

void Etm4Driver::program_comparators(Processor& cpu, const TraceOptions& options) {
    using namespace etm4;
    clear(cpu, {ssccr0, sscsr0});
    std::vector<Address> addresses;
    for (const AddressFilter& filter : filters_of(options)) {
        addresses.push_back(filter.start);
        if (filter.action == AddressFilter::Action::Range) {
            // As in Linux. A range includes both its ends, so it takes in the instruction after a function.
            addresses.push_back(filter.end);
        }
    }
    const bool is_at_el2 = machine().os.vhe;
    const std::uint32_t levels = compare_not_el0.when(options.exclude_user) |
                                 compare_not_el1.when(options.exclude_kernel && !is_at_el2) |
                                 compare_not_el2.when(options.exclude_kernel || !is_at_el2);
    for (unsigned number = 0; number < acvr.count; ++number) {
        write(cpu, acvr[number], number < addresses.size() ? raw(addresses[number]) : 0);
        write(cpu, acatr[number], number < addresses.size() ? levels : 0);
    }
    clear(cpu, {cidcvr0, cidcctlr0, vmidcvr0, vmidcctlr0});
}

// Only a sysfs session asks for it, and that uses no other comparator or selector.
void Etm4Driver::program_event(Processor& cpu, Address address) {
    using namespace etm4;
    constexpr Field not_secure_levels{8, 4};
    write(cpu, rsctlr[rsctlr.first], resource_group.of(group_addresses) | resource_select.of(1));
    write(cpu, acvr[0], raw(address));
    write(cpu, acatr[0], not_secure_levels.mask());
    write(cpu, eventctl0r, event.of(rsctlr.first));
}

void Etm4Driver::clear(Processor& cpu, std::initializer_list<Register> registers) {
    for (const Register& each : registers) {
        write(cpu, each, 0);
    }
}

TraceSource Etm4Driver::describe(const TraceOptions& options, TraceId id) const {
    return {.registers = {.trcconfigr = configuration_for(options, machine().os) | etm4::config_reads_one.mask(),
                          .trctraceidr = raw(id),
                          .trcidr0 = features_[0],
                          .trcidr1 = features_[1],
                          .trcidr2 = features_[2],
                          .trcidr8 = speculation_depth_,
                          .trcauthstatus = authentication_,
                          .trcdevarch = architecture_}};
}

}  // namespace tracefab::os
