#include "run/simulation.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "os/perf/perf_session.hpp"
#include "platform/riscv_paths.hpp"
#include "run/testbed.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {
namespace {

std::unique_ptr<os::Session> make_session(const SessionPlan& session, const RunPlan& plan, Testbed& testbed,
                                          os::CoresightBus& devices, const std::shared_ptr<RecordingReader>& recording,
                                          const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    if (const auto* perf = std::get_if<os::PerfPlan>(&session)) {
        return std::make_unique<os::PerfSession>(testbed.machine, devices, *perf, plan.tool, folder, recording);
    }
    const auto& sysfs = std::get<os::SysfsPlan>(session);
    auto made =
        std::make_unique<os::SysfsSession>(testbed.machine, devices, sysfs, recording->tasks().front().id, folder);
    if (auto* port = dynamic_cast<Tpiu*>(testbed.platform.find(sysfs.paths.front().sink->name))) {
        port->on_pins = [probe = made.get()](ByteView bytes) { probe->record_pins(bytes); };
    }
    return made;
}

std::unique_ptr<DeliveryRecord> watch_deliveries(Testbed& testbed, const PlatformDescription& platform) {
    auto record = std::make_unique<DeliveryRecord>();
    for (const ComponentDescription* source : platform.with_role(Role::Source)) {
        record->add_encoder(testbed.platform.encoder(*source->cpu)->encoder(), *source->cpu,
                            platform.index_of(channel_of(platform, *source)));
    }
    testbed.ledger.set_witness(*record);
    return record;
}

void read_ledger(const Testbed& testbed, SimulationResult& result) {
    for (CpuId cpu{}; raw(cpu) < testbed.platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        if (const TraceEncoder* tracer = testbed.platform.encoder(cpu)) {
            result.spans[cpu] = testbed.ledger.decodability(tracer->encoder()).spans;
            if (result.deliveries) {
                result.deliveries->end_stream(tracer->encoder(), testbed.ledger.end_of(tracer->encoder()));
            }
        }
    }
}

/// Whether the host's coarse clock, which is cheap to read, has moved on from `last`.
bool has_clock_moved(timespec& last) {
    const timespec before = last;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &last);
    return last.tv_nsec != before.tv_nsec || last.tv_sec != before.tv_sec;
}

}  // namespace

std::filesystem::path session_folder(const std::filesystem::path& folder, std::size_t number) {
    return number == 0 ? folder : folder / ("session" + std::to_string(number + 1));
}

SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder,
                          const Onlooker& onlooker) {
    SimulationResult result;
    Testbed testbed(config, plan, folder);
    if (config.verify) {
        result.deliveries = watch_deliveries(testbed, plan.platform);
    }
    os::CoresightBus devices(testbed.machine);
    const RecordedTask& first_task = recording->tasks().front();
    std::vector<std::unique_ptr<os::Session>> sessions;
    const auto make_sessions = [&] {
        std::vector<os::Session*> job;
        for (const SessionPlan& session : plan.sessions) {
            sessions.push_back(
                make_session(session, plan, testbed, devices, recording, session_folder(folder, sessions.size())));
            job.push_back(sessions.back().get());
        }
        return job;
    };
    os::Kernel kernel("tracefab:kernel", testbed.machine, testbed.platform, devices, recording,
                      {config.repeat, config.duration, make_sessions}, config.limit.value_or(Testbed::longest_run));
    testbed.scheduler.on_activation = [&, last_look = timespec{}]() mutable {
        if (onlooker && has_clock_moved(last_look)) {
            onlooker(kernel);
        }
    };
    testbed.run();
    testbed.scheduler.on_activation = nullptr;
    result.cut_time = kernel.cut_time();
    result.has_run_out = kernel.has_run_out();

    for (const std::unique_ptr<os::Session>& session : sessions) {
        result.logs.push_back(std::move(session->log));
    }
    read_ledger(testbed, result);
    RunReport& report = result.report;
    report.outcome = kernel.has_killed() ? Outcome::Limit : Outcome::Finished;
    report.pace = kernel.pace();
    report.task = first_task.name;
    report.cpu = plan.os.cpu;
    report.sink = plan.sink_names();
    report.has_perf_data = std::holds_alternative<os::PerfPlan>(plan.sessions.front());
    report.has_trace = plan.has_trace();
    report.has_snapshot = !plan.paths().empty();
    report.has_sample_file =
        report.has_perf_data && !std::get<os::PerfPlan>(plan.sessions.front()).samples.events.empty();
    report.sessions = sessions.size();
    report.repeats = std::max<std::size_t>(1, sessions.size() / plan.sessions.size());
    report.gaps = find_gaps(result.logs, result.spans, recording);
    for (std::size_t first_of_job = 0; first_of_job < result.logs.size(); first_of_job += plan.sessions.size()) {
        report.captured_instructions += captured_instructions(result.logs[first_of_job], result.spans);
    }
    report.hang = kernel.stalemate();
    testbed.finish(report);
    return result;
}

}  // namespace tracefab
