#include "run/simulation.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "os/kernel.hpp"
#include "os/perf/perf_session.hpp"
#include "report/register_log.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {
namespace {

/// Time ends at 2^64 ps, or 18,446,744 s. This leaves room for the longest sleep, and for the session to end.
constexpr Time longest_run = seconds(10'000'000);

std::unique_ptr<os::Session> make_session(const RunPlan& plan, Platform& platform, os::Machine& machine,
                                          os::CoresightBus& devices, const Replay& task,
                                          const std::filesystem::path& folder) {
    if (const auto* perf = std::get_if<os::PerfPlan>(&plan.session)) {
        return std::make_unique<os::PerfSession>(machine, devices, *perf, task, folder);
    }
    auto session = std::make_unique<os::SysfsSession>(machine, devices, std::get<os::SysfsPlan>(plan.session),
                                                      task.task_id(), folder);
    if (auto* port = dynamic_cast<Tpiu*>(platform.find(plan.main_path().sink->name))) {
        port->on_pins = [probe = session.get()](ByteView bytes) { probe->record_pins(bytes); };
    }
    return session;
}

void read_hardware(const Platform& platform, const Ledger& ledger, SimulationResult& result) {
    RunReport& report = result.report;
    report.bytes = ledger.audit();
    for (const auto& component : platform.components()) {
        report.components.push_back({component->name(), component->counters()});
    }
    for (CpuId id{}; raw(id) < platform.cpus().size(); id = CpuId{raw(id) + 1}) {
        report.instructions.retired += platform.cpu(id).retired();
        if (const Etm4* etm = platform.etm4(id)) {
            Decodability decodable = ledger.decodability(etm->encoder());
            report.instructions.traced += etm->traced_instructions();
            report.instructions.dropped += etm->dropped_instructions();
            report.instructions.delivered += decodable.delivered_instructions;
            report.instructions.missing += decodable.missing_instructions;
            report.instructions.some_missing_may_decode |=
                std::any_of(decodable.stretches.begin(), decodable.stretches.end(),
                            [](const DeliveredStretch& stretch) { return !stretch.whole; });
            report.overflows += etm->overflows();
            report.undecodable_bytes += decodable.undecodable_bytes;
            if (id == report.cpu) {
                result.delivered = std::move(decodable.stretches);
            }
        }
    }
}

}  // namespace

SimulationResult simulate(const RunConfig& config, const RunPlan& plan, Replay& task,
                          const std::filesystem::path& folder) {
    Scheduler scheduler("tracefab:scheduler", {.pace = config.lockstep ? Pace::Lockstep : Pace::RunAhead,
                                               .shuffle_seed = config.shuffle_seed});
    Ledger ledger;
    Platform platform(plan.platform, scheduler, ledger);
    os::Machine machine(platform, plan.platform, ledger, plan.driver, plan.os, folder / "dmesg.txt");
    os::CoresightBus devices(machine);
    const std::unique_ptr<os::Session> session = make_session(plan, platform, machine, devices, task, folder);
    os::Kernel kernel("tracefab:kernel", machine, devices, *session, task, config.limit.value_or(longest_run));
    std::optional<RegisterLog> register_log;
    if (config.register_log) {
        register_log.emplace(folder / "registers.csv", platform.apb());
    }

    sc_core::sc_start();

    for (const os::Processor& processor : machine.processors) {
        if (processor.failure()) {
            std::rethrow_exception(processor.failure());
        }
    }
    if (!kernel.has_finished()) {
        throw std::logic_error("the simulation ran out of events before the session ended");
    }
    scheduler.settle();
    machine.log.close();
    if (register_log) {
        register_log->close();
    }
    SimulationResult result{{.outcome = kernel.killed_at_limit() ? Outcome::Limit : Outcome::Finished,
                             .time = scheduler.kernel_time(),
                             .platform = plan.platform.name,
                             .task = task.name(),
                             .cpu = plan.os.cpu,
                             .sink = plan.main_path().sink->name,
                             .has_perf_data = std::holds_alternative<os::PerfPlan>(plan.session),
                             .records = std::move(machine.records)}};
    read_hardware(platform, ledger, result);
    return result;
}

}  // namespace tracefab
