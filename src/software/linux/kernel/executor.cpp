#include "software/linux/kernel/executor.hpp"

#include <algorithm>
#include <utility>

#include "workload/events_once.hpp"

namespace tracefab::os {
namespace {

Address start_of(const CpuEvent& event) {
    const auto* block = std::get_if<Block>(&event);
    return block != nullptr ? block->start : std::get<Trap>(event).return_address;
}

}  // namespace

Executor::Executor(LinuxMachine& machine, const Platform& platform, std::span<const RecordedTask> workload)
    : machine_(machine),
      stand_ins_(std::make_shared<std::pair<StandInKernel, StandInTool>>(make_stand_in_kernel(*workload.front().isa),
                                                                         make_stand_in_tool(*workload.front().isa))),
      kernel_(stand_ins_->first),
      tool_(stand_ins_->second),
      kernel_code_(std::make_shared<CodeMap>(1, kernel_.image)),
      is_imported_(workload.front().source.has_value()) {
    machine.workload_has_kernel = std::ranges::any_of(workload, [](const RecordedTask& task) {
        return std::ranges::any_of(task.initial_mappings, is_kernel_address, &Mapping::start);
    });
    for (const Processor& cpu : machine.processors) {
        cpu.cpu().set_vectors({kernel_.trap_vector, kernel_.interrupt_vector});
        tracers_.push_back(platform.encoder(cpu.id()));
        tracer_parts_.push_back(dynamic_cast<const Component*>(tracers_.back()));
    }
}

bool Executor::is_wanted(const Processor& cpu, Privilege privilege) const {
    if (is_imported_ && privilege == Privilege::Kernel) {
        return false;
    }
    return !has_abandoned_ && std::any_of(sessions.begin(), sessions.end(), [&](const Session* session) {
        return session->coverage(cpu.id(), privilege).has_value();
    });
}

Context Executor::context_of(const Task* task, Privilege privilege) const {
    return {privilege, task != nullptr && machine_.os.pid_in_contextidr ? task->id : TaskId{}};
}

Coverage Executor::service_on(CpuId cpu) const {
    const TraceEncoder* tracer = tracers_[raw(cpu)];
    const std::optional<Loss> reset =
        tracer_parts_[raw(cpu)] != nullptr ? tracer_parts_[raw(cpu)]->last_reset() : std::nullopt;
    // After a lapse, software may have saved the tracer as it then was, or resumed it with no settings.
    return reset && !tracer->is_enabled() && !tracer->lapses().is_open() ? coverage_after(*reset) : Coverage::Traced;
}

std::optional<Coverage> Executor::why_untraced(CpuId cpu, Privilege privilege, Coverage service) const {
    std::optional<Coverage> why;
    for (const Session* session : sessions) {
        std::optional<Coverage> coverage = session->coverage(cpu, privilege);
        coverage = coverage == Coverage::Traced ? service : coverage;
        if (!why && coverage != Coverage::Traced) {
            why = coverage;
        }
    }
    return why;
}

template <class Run>
std::uint64_t Executor::logged(Processor& cpu, Privilege privilege, std::shared_ptr<const CodeMap> code,
                               Segment segment, bool follows_on, Run&& run) {
    const TraceEncoder* tracer = tracers_[raw(cpu.id())];
    const std::uint64_t retired = cpu.cpu().retired();
    segment.position = tracer != nullptr ? tracer->position() : retired;
    const std::shared_ptr<const HiddenLog> hidden = tracer != nullptr ? tracer->hidden() : nullptr;
    HiddenPart part = hidden ? HiddenPart{hidden.get(), retired - hidden->total(), hidden->total()} : HiddenPart{};
    segment.code = code.get();
    const std::array<std::shared_ptr<const void>, 3> owned{hidden, std::move(code), stand_ins_};
    segment.start = cpu.now();
    segment.rates = {cpu.cpu().params().ipc.count(), cpu.cpu().params().unknown_code_time};
    const Coverage service = service_on(cpu.id());
    RetirementLog* truth = machine_.retirements.empty() ? nullptr : &machine_.retirements[raw(cpu.id())];
    if (truth != nullptr) {
        truth->task = segment.task;
    }
    run();
    cpu.take_turn();
    const std::uint64_t count = cpu.cpu().retired() - retired;
    part.count = hidden ? hidden->total() - part.before : 0;
    segment.end = cpu.now();
    for (Session* session : sessions) {
        const std::optional<Coverage> coverage = session->coverage(cpu.id(), privilege);
        // A session that does not have the tracer misses what another hides, too.
        segment.hidden = coverage == Coverage::Traced ? part : HiddenPart{};
        session->log.has_hidden |= segment.hidden.count != 0;
        if (coverage && count > segment.hidden.count) {
            segment.coverage = *coverage == Coverage::Traced ? service : *coverage;
            segment.count = count - segment.hidden.count;
            session->log.owned.insert(owned.begin(), owned.end());
            session->log.segments[cpu.id()].add(segment, follows_on);
        }
    }
    if (truth != nullptr) {
        if (const std::optional<Coverage> why = why_untraced(cpu.id(), privilege, service)) {
            truth->untraced.push_back({retired, retired + count, *why});
        }
    }
    return count;
}

Cpu::Stop Executor::run_task(Processor& cpu, Task& task, bool follows_on) {
    Cpu::Stop reason{};
    do {
        const Privilege privilege = task.replay->own_privilege().value_or(Privilege::User);
        const bool goes_on = reason == Cpu::Stop::Privilege;
        const auto run = [&] {
            reason = cpu.cpu().run_at_one_privilege(*task.replay, context_of(&task, privilege), goes_on);
        };
        task.retired += logged(cpu, privilege, task.code,
                               {.task = task.id, .task_number = task.number, .task_offset = task.retired},
                               follows_on || goes_on, run);
    } while (reason == Cpu::Stop::Privilege);
    return reason;
}

void Executor::run_routine(Processor& cpu, const Task* task, Privilege privilege, const Routine& routine,
                           Routine events) {
    EventsOnce source(events);
    const bool was_masked = cpu.mask_interrupts(true);
    in_routine_.insert(cpu.id());
    logged(cpu, privilege, privilege == Privilege::Kernel ? kernel_code_ : task->code,
           {.task = task != nullptr ? task->id : TaskId{}, .routine = &routine}, false,
           [&] { cpu.cpu().run_through(source, context_of(task, privilege)); });
    in_routine_.erase(cpu.id());
    cpu.mask_interrupts(was_masked);
}

void Executor::abandon_routines() {
    has_abandoned_ = true;
    for (const CpuId id : in_routine_) {
        machine_.processor(id).mask_interrupts(false);
        machine_.processor(id).cpu().interrupt();
    }
}

void Executor::run_kernel(Processor& cpu, const Task* task, const Routine& routine) {
    if (is_wanted(cpu, Privilege::Kernel)) {
        run_routine(cpu, task, Privilege::Kernel, routine, routine);
    }
}

void Executor::enter_kernel(Processor& cpu, const Task& task, Cpu::Stop reason) {
    const Time end = cpu.now() + machine_.os.trap_time;
    run_kernel(cpu, &task, entry_for(reason));
    cpu.delay(end - std::min(end, cpu.now()));
}

void Executor::return_to(Processor& cpu, const Task& task, Address target) {
    if (is_wanted(cpu, Privilege::Kernel)) {
        Routine events = kernel_.user_return;
        std::get<Block>(events.back()).next = target;
        run_routine(cpu, &task, Privilege::Kernel, kernel_.user_return, std::move(events));
    }
}

void Executor::return_to_user(Processor& cpu, Task& task) {
    if (const CpuEvent* next = task.replay->peek()) {
        return_to(cpu, task, start_of(*next));
    }
}

void Executor::leave_idle(Processor& cpu) {
    cpu.cpu().set_vectors({kernel_.trap_vector, kernel_.idle_interrupt_vector});
    run_kernel(cpu, nullptr, kernel_.idle_wait);
    cpu.cpu().set_vectors({kernel_.trap_vector, kernel_.interrupt_vector});
    run_kernel(cpu, nullptr, kernel_.idle_exit);
}

void Executor::run_tool(Processor& cpu, const Task& task, Time most) {
    if (!is_wanted(cpu, Privilege::User) && !is_wanted(cpu, Privilege::Kernel)) {
        constexpr Time longest_unbroken = microseconds(20);
        cpu.delay(std::min(most, longest_unbroken));
        return;
    }
    return_to(cpu, task, start_of(tool_.round.front()));
    if (!has_abandoned_) {
        run_routine(cpu, &task, Privilege::User, tool_.round, tool_.round);
    }
    enter_kernel(cpu, task, Cpu::Stop::Trap);
}

}  // namespace tracefab::os
