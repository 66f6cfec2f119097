#include "run/testbed.hpp"

#include <algorithm>

#include "platform/description/riscv_paths.hpp"
#include "tracefab/base/reporting.hpp"
#include "tracefab/base/tracer.hpp"

namespace tracefab {

Testbed::Testbed(const RunConfig& config, const RunPlan& plan, const std::filesystem::path& folder)
    : Testbed(plan, {.pace = config.lockstep ? Pace::Lockstep : Pace::RunAhead, .shuffle_seed = config.shuffle_seed},
              folder / "dmesg.txt") {
    if (config.register_log) {
        register_log_.emplace(folder / "registers.csv", platform.apb());
    }
    activity_.emplace(platform, scheduler);
    if (plan.waves) {
        waves_.emplace(folder / "waves.vcd", *plan.waves, platform, scheduler);
    }
    if (config.timeline) {
        constexpr std::size_t most_for_perfetto = 1'000'000;
        machine.records.slices.most = most_for_perfetto;
    }
}

Testbed::Testbed(const RunPlan& plan, const SchedulerParams& pace, const std::filesystem::path& log_file)
    : scheduler("tracefab:scheduler", pace),
      platform(plan.platform, scheduler, ledger),
      machine(platform, plan.platform, ledger, plan.driver, plan.os, log_file) {
    // The report says all that they would.
    reporting::set_actions(sc_core::SC_DO_NOTHING);
}

void Testbed::run() {
    scheduler.fence(Time::never());
    sc_core::sc_start();
    rethrow_failure();
    scheduler.settle();
}

void Testbed::run_until(Time time) {
    if (time > scheduler.kernel_time()) {
        scheduler.fence(time - Time{1});
        sc_core::sc_start(scheduler.to_kernel(time - scheduler.kernel_time()));
        rethrow_failure();
    }
}

void Testbed::rethrow_failure() const {
    for (const Processor& processor : machine.processors) {
        if (processor.failure()) {
            std::rethrow_exception(processor.failure());
        }
    }
}

void Testbed::finish(RunReport& report) {
    report.time = scheduler.kernel_time();
    report.platform = platform.description().name;
    report.is_riscv = has_riscv_encoders(platform.description());
    read_hardware(report);
    read_probes(report);
    await_late_conditions();
    machine.log.close();
    machine.tables.close();
    if (register_log_) {
        register_log_->close();
    }
    report.records = std::move(machine.records);
    report.misuse = platform.misuse().entries();
    report.hang = machine.hangs.diagnosis() ? machine.hangs.diagnosis() : report.hang;
    report.outcome = report.hang ? Outcome::Hang : report.outcome;
}

void Testbed::read_probes(RunReport& report) {
    machine.records.slices.end_all(report.time);
    if (activity_) {
        report.activity = activity_->finish(report.time);
    }
    if (const std::optional<std::string> warning = waves_ ? waves_->finish(report.time) : std::nullopt) {
        report.warnings.push_back(*warning);
    }
}

void Testbed::await_late_conditions() {
    // Competing traffic never lets the bus sleep, so each simulated millisecond costs.
    const bool has_traffic = std::ranges::any_of(platform.description().components, [](const auto& component) {
        return component.type->role == Role::Interconnect && component.parameter("traffic_period") != 0;
    });
    const Time longest = has_traffic ? milliseconds(5) : seconds(1);
    machine.hangs.on_lasting_hang = nullptr;
    for (Time step = microseconds(10); !machine.hangs.look() && machine.poller.is_watching() && step < longest;
         step = step * 2) {
        scheduler.fence(scheduler.kernel_time() + step);
        sc_core::sc_start(scheduler.to_kernel(step));
    }
    machine.poller.give_up();
}

void Testbed::read_hardware(RunReport& report) const {
    report.bytes = ledger.audit();
    for (const auto& component : platform.components()) {
        report.components.push_back({component->name(), component->counters()});
    }
    for (CpuId id{}; raw(id) < platform.cpus().size(); id = CpuId{raw(id) + 1}) {
        report.instructions.retired += platform.cpu(id).retired();
        if (const TraceEncoder* tracer = platform.encoder(id)) {
            const Decodability decodable = ledger.decodability(tracer->encoder());
            report.instructions.traced += tracer->traced_instructions();
            report.instructions.dropped += tracer->dropped_instructions();
            report.instructions.delivered += decodable.delivered_instructions;
            report.instructions.missing += decodable.missing_instructions;
            report.overflows += tracer->overflows();
            report.undecodable_bytes += decodable.undecodable_bytes;
        }
    }
}

}  // namespace tracefab
