#include "run/simulation.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "run/accounts.hpp"
#include "run/empty_trace.hpp"
#include "software/linux/perf/session.hpp"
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
    auto* port = dynamic_cast<Tpiu*>(testbed.platform.find(sysfs.paths.front().sink->name));
    return std::make_unique<os::SysfsSession>(testbed.machine, devices, sysfs, recording->tasks().front().id, folder,
                                              port);
}

SessionSummary summary_of(const SessionPlan& plan, const ExecutionLog& log) {
    const auto* perf = std::get_if<os::PerfPlan>(&plan);
    if (perf != nullptr && perf->drain.count_only) {
        return {};
    }
    return {.has_perf_data = perf != nullptr,
            .has_trace = log.has_trace,
            .has_samples = perf != nullptr && !perf->samples.events.empty(),
            .seems_of_guest = perf != nullptr && !perf->options.exclude_kernel && !perf->options.context_id,
            .snapshots = log.files.snapshots};
}

/// Whether the host's coarse clock, which is cheap to read, has moved on from `last`.
bool has_clock_moved(timespec& last) {
    const timespec before = last;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &last);
    return last.tv_nsec != before.tv_nsec || last.tv_sec != before.tv_sec;
}

}  // namespace

SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder,
                          const Onlooker& onlooker) {
    SimulationResult result;
    Testbed testbed(config, plan, folder);
    const BookKeeper keeper(testbed, recording);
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
    result.books = keeper.books();
    RunReport& report = result.report;
    report.outcome = kernel.has_killed() ? Outcome::Limit : Outcome::Finished;
    report.pace = kernel.pace();
    report.task = first_task.name;
    report.cpu = plan.os.cpu;
    report.sink = plan.sink_names();
    report.has_perf_data = std::holds_alternative<os::PerfPlan>(plan.sessions.front());
    report.has_trace = plan.has_trace();
    report.has_snapshot = !plan.paths().empty();
    report.sessions = sessions.size();
    report.repeats = std::max<std::size_t>(1, sessions.size() / plan.sessions.size());
    report.hang = kernel.stalemate();
    testbed.finish(report);
    return result;
}

void account_for(SimulationResult& result, const RunPlan& plan, const std::shared_ptr<RecordingReader>& recording,
                 verify::Depth depth) {
    RunReport& report = result.report;
    const verify::Audit audit = verify::audit(result.logs, result.books, recording, depth);
    enter_audit(audit, report);
    report.gaps = find_gaps(result.logs, audit.spans, recording);
    for (std::size_t number = 0; number < result.logs.size(); ++number) {
        const ExecutionLog& log = result.logs[number];
        const SessionPlan& session = plan.sessions[number % plan.sessions.size()];
        SessionSummary& summary = report.session_summaries.emplace_back(summary_of(session, log));
        if (log.has_trace && audit.instructions_of_session[number] == 0) {
            summary.why_empty = why_session_gave_nothing(session, log, audit.spans, report.pace.instructions != 0);
        }
        if (number % plan.sessions.size() == 0) {
            report.captured_instructions += captured_instructions(log, audit.spans);
        }
        if (log.files.is_temporary) {
            std::filesystem::remove_all(log.files.folder);
        }
    }
}

}  // namespace tracefab
