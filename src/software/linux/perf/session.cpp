#include "software/linux/perf/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {

PerfSession::PerfSession(LinuxMachine& machine, CoresightBus& devices, const PerfPlan& plan, const ToolParams& tool,
                         std::filesystem::path out, std::shared_ptr<RecordingReader> recording)
    : machine_(machine),
      devices_(devices),
      plan_(plan),
      out_(std::move(out)),
      rings_(machine, devices, plan),
      event_(machine, devices, plan, rings_, filters_),
      tool_(machine, plan, tool, rings_, event_) {
    if (!plan.samples.events.empty()) {
        sampler_.emplace(machine, plan.samples, plan.is_cpu_wide(), std::move(recording),
                         [this](const perf::Sample& sample) { files_->write_sample(sample); });
    }
    log.has_trace = plan.has_trace();
    log.files.note_faults_of(machine.firmware);
    const bool has_contexts = is_for_perf_to_decode() ? plan.options.context_id : plan.options.rvtrace.context;
    log.names_tasks = plan.mode == PerfMode::PerThread || (machine.os.pid_in_contextidr && has_contexts);
}

bool PerfSession::samples(const Processor& cpu, const Task& task) const {
    return sampler_ && !event_.is_unplugged(cpu.id()) &&
           (plan_.is_cpu_wide() ? std::ranges::binary_search(plan_.cpus, cpu.id()) : plan_.follows(&task));
}

bool PerfSession::describes(const Task& task) const {
    // Another thread may map a library that the first then runs.
    return plan_.is_cpu_wide() || plan_.follows(&task) || task.code == first_->code;
}

void PerfSession::begin(Processor& cpu, const Task& first, const Mapping& kernel) {
    first_ = &first;
    filters_.add_kernel(kernel);
    files_.emplace(machine_, devices_, plan_, first.id, out_, log.files);
    if ((plan_.has_trace() && !plan_.options.exclude_kernel) ||
        !std::ranges::all_of(plan_.samples.events, &perf::SampledEvent::exclude_kernel)) {
        files_->add_kernel(kernel);
    }
    devices_.hold(plan_.paths);
    tool_.begin(cpu, *files_);
}

void PerfSession::end(Processor& cpu) {
    files_->finish(cpu.now());
    warn_of_empty_view();
    if (sampler_ && !sampler_->has_sampled()) {
        machine_.records.warn(
            "no sample was taken, since no counter reached its period; lower -c, raise -F, or run longer with --for");
    }
    if (is_for_perf_to_decode()) {
        warn_of_slow_counter();
    }
    rings_.free();
    devices_.let_go(plan_.paths);
    files_.reset();
}

void PerfSession::warn_of_empty_view() {
    for (const std::string& stray : filters_.strays()) {
        machine_.records.warn(stray);
    }
    if (!log.segments.empty() || futility_of(plan_.filters, plan_.options)) {
        return;
    }
    if (!plan_.filters.empty()) {
        machine_.records.warn(fmt::format("nothing was traced, since no code that the filters name ran{}",
                                          plan_.options.autofdo ? " in a strobe window" : " while the event did"));
    } else if (plan_.options.autofdo) {
        machine_.records.warn(
            "nothing was traced, since the event never ran until its first strobe window; use a lower preset, or a "
            "longer run with --for");
    }
}

void PerfSession::warn_of_slow_counter() {
    const PlatformDescription& firmware = machine_.firmware;
    const ComponentDescription& counter = *firmware.first(Role::Timestamps);
    const auto outruns_counter = [&](const ComponentDescription* cpu) {
        return firmware.frequency_of(*cpu) > firmware.frequency_of(counter);
    };
    // On a shared sink, even a task that stays on its CPU can land in several rings.
    const auto is_brief = [&](Time absence) {
        constexpr std::uint64_t most_ticks_of_error = 50'000;
        return absence.count() / most_ticks_of_error < seconds(1).count() / firmware.frequency_of(counter).count();
    };
    if (rings_.several_have_trace() && plan_.options.timestamps && !plan_.drain.count_only &&
        (machine_.records.migrations != 0 || (rings_.share_a_sink() && is_brief(shortest_absence_))) &&
        std::ranges::any_of(firmware.with_role(Role::Cpu), outruns_counter)) {
        machine_.records.warn(fmt::format(
            "perf 6.1 takes each instruction for one tick of the timestamp counter, which is slower than the CPUs, so "
            "it may misorder a task's instructions where they lie in two rings; raise {}.clock, or use perf 6.12 or "
            "later, or tracefab decode",
            counter.name));
    }
}

void PerfSession::task_forked(Processor& cpu, const Task& child) {
    if (plan_.mode != PerfMode::PerThread) {
        files_->write(perf::Fork{origin_of(cpu, &child), child.parent_process, child.parent_id});
    }
}

void PerfSession::task_execed(Processor& cpu, const Task& task, const CodeMap* old_code) {
    if (!describes(task)) {
        return;
    }
    files_->write(perf::Comm{origin_of(cpu, &task), task.name, true});
    if (old_code != nullptr && is_for_perf_to_decode() && !has_warned_of_exec_) {
        warn_of_overlap(task, *old_code);
    }
}

void PerfSession::warn_of_overlap(const Task& task, const CodeMap& old_code) {
    for (const Mapping& old : old_code) {
        const auto covers = [&old](const Mapping& mapping) { return clash(mapping, old); };
        if (const auto cover = std::find_if(task.code->begin(), task.code->end(), covers); cover != task.code->end()) {
            has_warned_of_exec_ = true;
            machine_.records.warn(fmt::format(
                "the exec in task {} puts {} where {} was, so perf 6.1, 6.12 and 7.3 silently misdecode what the task "
                "ran before; use --set os.new_pid_at_exec=true, link the programs at different addresses, or use "
                "tracefab decode",
                raw(task.id), cover->path, old.path));
            return;
        }
    }
}

void PerfSession::note_replacement(const Task& task, const Mapping& mapping) {
    const auto old = std::ranges::find_if(*task.code, [&mapping](const Mapping& each) { return clash(each, mapping); });
    if (old == task.code->end()) {
        return;
    }
    // Timestamps are too coarse to be sure of, and another thread may have none since.
    log.files.note_doubt(CodeDoubt::Ambiguous);
    if (is_for_perf_to_decode() && !std::exchange(has_warned_of_mapping_, true)) {
        machine_.records.warn(
            fmt::format("task {} maps {} where {} was, so perf 6.1, 6.12 and 7.3 silently misdecode what ran there; "
                        "tracefab decode tells them apart if the trace has timestamps and a ring for each CPU",
                        raw(task.id), mapping.path, old->path));
    }
}

void PerfSession::task_mapped(Processor& cpu, const Task& task, const Mapping& mapping) {
    if (describes(task)) {
        files_->add_mapping(origin_of(cpu, &task), mapping);
        note_replacement(task, mapping);
    }
    if (filters_.add_mapping(mapping) && event_.task_on(cpu.id()) == &task && event_.is_tracing(cpu.id())) {
        event_.stop(cpu);
        event_.start(cpu);
    }
}

void PerfSession::task_ended(Processor& cpu, const Task& task) {
    if (sampler_) {
        sampler_->forget(task);
    }
    if (plan_.is_cpu_wide() || plan_.follows(&task)) {
        files_->write(perf::Exit{origin_of(cpu, &task), task.parent_process, task.parent_id});
    }
}

void PerfSession::user_code_begins(Processor& cpu, const Task& task) {
    if (samples(cpu, task)) {
        sampler_->count_user_code(cpu, task);
    }
}

std::uint64_t PerfSession::user_code_ended(Processor& cpu, const Task& task, Cpu::Stop reason) {
    return samples(cpu, task) ? sampler_->end_user_code(cpu, task, reason) : 0;
}

void PerfSession::kernel_work_begins(Processor& cpu, const Task& task, const Routine& entry) {
    if (samples(cpu, task)) {
        sampler_->count_kernel(cpu, task, entry);
    }
}

std::uint64_t PerfSession::kernel_work_ended(Processor& cpu) {
    return sampler_ ? sampler_->end_kernel(cpu) : 0;
}

void PerfSession::note_switch(Processor& cpu, const Task* own, const Task* other, bool out) {
    const bool is_seen = plan_.is_cpu_wide() ? event_.coverage(cpu.id()).has_value() : plan_.follows(own);
    if (is_seen && !event_.is_unplugged(cpu.id()) && plan_.has_trace() && plan_.mode != PerfMode::PerThread) {
        const perf::Origin peer = origin_of(cpu, plan_.is_cpu_wide() ? other : nullptr);
        files_->write(perf::Switch{origin_of(cpu, own), out, plan_.is_cpu_wide(), peer.pid, peer.tid});
    }
}

void PerfSession::switching_out(Processor& cpu, const Task* previous, const Task* next) {
    note_switch(cpu, previous, next, true);
    // Between two tasks that inherited the same events, Linux swaps their contexts and leaves the hardware running.
    const bool swaps = plan_.follows(next) && previous != nullptr && !previous->is_exiting &&
                       event_.is_tracing(cpu.id()) && filters_.carry_over(*previous, *next);
    if (plan_.follows(previous) && !swaps) {
        stopped_at_[previous->id] = cpu.now();
        event_.stop(cpu);
    }
}

void PerfSession::switched_in(Processor& cpu, const Task* previous, const Task* next) {
    event_.set_task(cpu, next);
    note_switch(cpu, next, previous, false);
    if (plan_.follows(next) && !event_.coverage(cpu.id())) {
        if (const auto stopped = stopped_at_.extract(next->id)) {
            shortest_absence_ = std::min(shortest_absence_, cpu.now() - stopped.mapped());
        }
        event_.start(cpu);
    }
}

std::optional<Coverage> PerfSession::coverage(CpuId cpu, Privilege privilege) const {
    const bool is_excluded = privilege == Privilege::User ? plan_.options.exclude_user : plan_.options.exclude_kernel;
    return is_excluded || event_.is_paused(cpu) || !plan_.has_trace() ? std::nullopt : event_.coverage(cpu);
}

}  // namespace tracefab::os
