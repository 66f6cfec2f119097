#include "software/linux/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "software/linux/perf/session.hpp"
#include "text/wording.hpp"
#include "tracefab/stm/stm.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab::os {
namespace {

std::string why_perf_asked_for_nothing(const PerfPlan& plan, const ExecutionLog& log, bool has_own_kernel) {
    if (log.has_hidden && !plan.filters.empty()) {
        return "the address filters let through nothing that ran";
    }
    if (log.has_hidden) {
        return "no branch retired within a strobe window";
    }
    if (plan.options.exclude_user && plan.options.exclude_kernel) {
        return "the event excludes both user code and the kernel";
    }
    if (plan.options.starts_paused) {
        return "the event began paused, and nothing ran after a resume; see its resuming event and that event's period";
    }
    if (plan.options.exclude_user) {
        return "the event excludes user code, and the kernel never ran while the event did";
    }
    if (plan.options.exclude_kernel && has_own_kernel) {
        return "the event excludes the kernel, and no user code of the workload ran while the event did";
    }
    return "no task ran on the session's CPUs while the event did";
}

std::string why_empty(const PerfPlan* perf, const ExecutionLog& log, bool has_run, const LinuxMachine& machine) {
    if (!log.segments.empty()) {
        return "its trace went to the sink of another session";
    }
    if (!has_run) {
        return "the workload ran no instruction";
    }
    if (perf != nullptr) {
        return why_perf_asked_for_nothing(*perf, log, machine.workload_has_kernel);
    }
    return machine.workload_has_kernel && !machine.os.kernel_in_sysfs
               ? "no user code of the workload ran on the CPUs of its sources; see os.kernel_in_sysfs"
               : "no task ran on the CPUs of its sources";
}

std::string why_repeated(const Plan& plan, const Records& records, const Ledger& ledger) {
    if (records.has_saved_twice) {
        return "each snapshot saved the whole ring; see tool.snapshot_copy";
    }
    if (records.costs.copies_saved.count != 0 && ledger.audit().lost_to(Loss::Overwritten) != 0) {
        return "the ETR wrote over a harvest that perf then saved; see driver.cap_direct";
    }
    const auto has_only_stm = [](const SessionPlan& each) {
        return std::holds_alternative<SysfsPlan>(each) && std::get<SysfsPlan>(each).paths.empty();
    };
    if (plan.sessions.size() > 1 && std::ranges::any_of(plan.sessions, has_only_stm)) {
        return "a replicator gives its trace to the sinks of both sessions";
    }
    const bool by_several_cpus =
        std::ranges::adjacent_find(records.harvests, std::not_equal_to{},
                                   [](const HarvestRecord& each) { return each.cpu; }) != records.harvests.end();
    return by_several_cpus ? "a CPU joined a sink that another had just stopped; see driver.sink_release" : "";
}

SessionSummary summary_of(const PerfPlan* perf, const ExecutionLog& log) {
    if (perf != nullptr && perf->drain.count_only) {
        return {};
    }
    return {.has_perf_data = perf != nullptr,
            .has_trace = log.has_trace || perf == nullptr,
            .has_samples = perf != nullptr && !perf->samples.events.empty(),
            .seems_of_guest = perf != nullptr && !perf->options.exclude_kernel && !perf->options.context_id,
            .snapshots = log.files.snapshots};
}

Stm* first_stm(const Platform& platform) {
    const ComponentDescription* source = platform.description().first(Role::SystemSource);
    return source != nullptr ? platform.stm(*source) : nullptr;
}

}  // namespace

System::System(const Plan& plan, Hardware& hardware, const std::shared_ptr<RecordingReader>& recording,
               const std::filesystem::path& folder)
    : plan_(plan),
      hardware_(hardware),
      recording_(recording),
      devices_(hardware.machine),
      kernel_("tracefab:kernel", hardware.machine, hardware.platform, devices_, recording,
              {plan.length.jobs, plan.length.duration, [this, folder] { return add_sessions(folder); }},
              plan.length.limit.value_or(Hardware::longest_run)) {
    if (Stm* stm = first_stm(hardware.platform)) {
        stm->give_up_stalls_after(plan.os.hang_patience);
    }
}

std::vector<Session*> System::add_sessions(const std::filesystem::path& folder) {
    std::vector<Session*> job;
    for (const SessionPlan& session : plan_.sessions) {
        const std::filesystem::path own = session_folder(folder, sessions_.size());
        std::filesystem::create_directories(own);
        if (const auto* perf = std::get_if<PerfPlan>(&session)) {
            sessions_.push_back(
                std::make_unique<PerfSession>(hardware_.machine, devices_, *perf, plan_.tool, own, recording_));
        } else {
            const auto& sysfs = std::get<SysfsPlan>(session);
            auto* port = dynamic_cast<Tpiu*>(hardware_.platform.find(sysfs.any_path().sink->name));
            sessions_.push_back(
                std::make_unique<SysfsSession>(hardware_.machine, devices_, sysfs, *recording_, own, port));
        }
        job.push_back(sessions_.back().get());
    }
    return job;
}

std::string System::subject() const {
    const Records& records = hardware_.machine.records;
    const std::string& task = recording_->tasks().front().name;
    const std::size_t jobs = std::max<std::size_t>(1, sessions_.size() / plan_.sessions.size());
    if (const std::uint64_t tasks = records.tasks / jobs; tasks > 1) {
        return fmt::format("{} ({}) on", task, counted(tasks, "task"));
    }
    const bool has_hotplug = std::ranges::any_of(plan_.platform.schedule, [](const auto& entry) {
        return entry.second.target == PowerSwitch::Target::Core && entry.second.action == PowerSwitch::Action::Off;
    });
    return records.migrations != 0 || has_hotplug ? task + " on"
                                                  : fmt::format("{} on CPU {} of", task, raw(plan_.os.cpu));
}

Findings System::run() {
    hardware_.run();
    Findings findings{
        .outcome = kernel_.has_aborted()         ? Outcome::Abort
                   : kernel_.result().has_killed ? Outcome::Limit
                                                 : Outcome::Finished,
        .hang = kernel_.result().stalemate,
        .subject = subject(),
        .sink = plan_.sink_names(),
        .has_trace = plan_.has_trace(),
        .has_perf_data = std::holds_alternative<PerfPlan>(plan_.sessions.front()),
        .has_snapshot = !plan_.paths().empty() || std::holds_alternative<SysfsPlan>(plan_.sessions.front()),
        .why_repeated = why_repeated(plan_, hardware_.machine.records, hardware_.ledger),
        .pace = kernel_.pace()};
    for (const std::unique_ptr<Session>& session : sessions_) {
        const std::size_t number_in_job = findings.logs.size() % plan_.sessions.size();
        const auto* perf = std::get_if<PerfPlan>(&plan_.sessions[number_in_job]);
        const ExecutionLog& log = findings.logs.emplace_back(std::move(session->log));
        SessionSummary& summary = findings.session_summaries.emplace_back(summary_of(perf, log));
        summary.counts_as_captured = number_in_job == 0;
        summary.why_empty = why_empty(perf, log, findings.pace.instructions != 0, hardware_.machine);
        if (const auto* sysfs = dynamic_cast<SysfsSession*>(session.get()); sysfs != nullptr && sysfs->message_file) {
            findings.message_files.push_back(*sysfs->message_file);
        }
    }
    if (const Stm* stm = first_stm(hardware_.platform); stm != nullptr && stm->has_given_up()) {
        findings.failures.push_back(
            fmt::format("a guaranteed store to {} was stalled for os.hang_patience, which would lock up a board; from "
                        "then on, such stores were dropped",
                        stm->name()));
        findings.lines = labelled(bad_news("FAILED"), printable(findings.failures.back()));
        findings.headline = "A CPU locked up: ";
        findings.headline_cause = findings.failures.back();
    }
    return findings;
}

}  // namespace tracefab::os
