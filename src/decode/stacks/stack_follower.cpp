#include "decode/stacks/stack_follower.hpp"

#include <fmt/core.h>

#include "decode/stacks/system_calls.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "workload/signal_trampoline.hpp"

namespace tracefab::decode {
namespace {

bool is_vector(Address address, const KernelLayout& kernel) {
    return address == kernel.user_trap.vector || address == kernel.user_interrupt.vector;
}

/// Trace that is missing without a mark looks like a signal. So a handler needs two of three signs: a function starts
/// there, the buffer has not changed, and some handler of the program returns.
bool may_be_handler(Address address, bool is_same_buffer, const TaskCode& code) {
    const Address function = code.start_of_function(address);
    if (function == address) {
        return is_same_buffer || find_signal_trampoline(code.isa, code.space);
    }
    return function == Address{} && is_same_buffer && find_signal_trampoline(code.isa, code.space);
}

}  // namespace

void StackFollower::expect_child(TaskId parent, TaskId child, bool is_thread) {
    task_at({.task = parent}).unborn.push_back({child, is_thread});
}

void StackFollower::take(const Program& program) {
    Cpu& cpu = cpus_[program.cpu];
    cpu.program = program;
    cpu.task_name = {};
}

void StackFollower::take(const Break& stop) {
    Cpu& cpu = cpus_[stop.cpu];
    const bool is_loss = stop.cause && is_gap(*stop.cause);
    // A task that had trapped may have left before the loss. Where it next shows up will tell.
    if (is_loss && cpu.task != nullptr && cpu.task->cpu == stop.cpu) {
        cpu.task->kernel.lose();
        if (!cpu.task->user.has_trapped()) {
            cpu.task->user.lose();
        }
    }
    cpu.stack = nullptr;
    cpu.has_just_trapped = false;
    cpu.has_lost_trace |= is_loss;
    if (stop.cause == Discontinuity::NewBuffer) {
        cpu.buffer = ++buffers_;
    }
}

void StackFollower::take(const InstructionRange& range) {
    Cpu& cpu = cpus_[range.where.cpu];
    arrive(cpu, range.where, range.start);
    Task& task = *cpu.task;
    const TaskCode code = code_at(cpu, range.start);
    const bool is_in_kernel = is_kernel_address(range.start);
    if (!is_in_kernel || !task.user.has_begun()) {
        task.name = task_name(cpu);
        task.buffer = cpu.buffer;
    }
    cpu.stack->run(range, is_in_kernel ? task.user.node(task.name) : task.name, code);
    if (is_in_kernel && range.last == BranchKind::TrapReturn && !task.kernel.is_in_handler()) {
        task.kernel.end();
        cpu.stack = nullptr;
    } else if (range.last == BranchKind::None && traps_at(range.end, code)) {
        // The trace may not show this trap, and a child may run before its parent does again.
        trap(cpu, range.where, {TrapKind::SystemCall, range.end});
    }
}

void StackFollower::take(const Exception& exception) {
    Cpu& cpu = cpus_[exception.where.cpu];
    const Address address = exception.return_address;
    if (address == Address{}) {
        if (cpu.stack != nullptr) {
            cpu.stack->trap_somewhere();
        }
    } else if (const TracedStack& stack = task_at(exception.where).stack_at(address);
               stack.has_begun() && !stack.has_trapped_at(address)) {
        const bool is_call = exception.type == raw(etm4::ExceptionType::Call);
        trap(cpu, exception.where, {is_call ? TrapKind::SystemCall : TrapKind::Interrupt, address});
    }
    cpu.has_just_trapped = true;
}

StackFollower::Task& StackFollower::task_at(Where where) {
    const std::pair key(where.task, where.task == unknown_task ? where.cpu : CpuId{});
    auto found = tasks_.find(key);
    if (found == tasks_.end()) {
        found = tasks_.emplace(key, Task{.user{tree_, names_}, .kernel{tree_, names_}}).first;
    }
    return found->second;
}

StackTree::Node StackFollower::task_name(Cpu& cpu) {
    if (cpu.task_name == StackTree::Node{}) {
        StackTree::Name name = cpu.program.task_name;
        if (name == StackTree::Name{}) {
            name =
                tree_.name(cpu.where.task == unknown_task ? "[no task]" : fmt::format("task-{}", raw(cpu.where.task)));
        }
        cpu.task_name = tree_.child(StackTree::Node::Root, name);
    }
    return cpu.task_name;
}

TaskCode StackFollower::code_at(const Cpu& cpu, Address address) {
    return {*cpu.program.isa, is_kernel_address(address) ? *cpu.program.kernel : *cpu.program.user, names_.symbols()};
}

void StackFollower::arrive(Cpu& cpu, Where where, Address address) {
    Task& task = cpu.task != nullptr && cpu.where == where ? *cpu.task : task_at(where);
    TracedStack& stack = task.stack_at(address);
    const TaskCode code = code_at(cpu, address);
    if (std::exchange(cpu.has_lost_trace, false)) {
        task.user.lose();
        task.kernel.lose();
    }
    if (cpu.stack == &stack && task.cpu == where.cpu && stack.has_begun()) [[likely]] {
        stack.flow_to(address, code);
    } else if (is_kernel_address(address)) {
        resume_kernel(cpu, task, address, code);
    } else {
        resume_user(cpu, task, address, code);
    }
    // Forks that a gap hides would pair the later ones with the wrong children.
    if (task.user.is_broken() && !task.unborn.empty()) {
        task.unborn.clear();
    }
    if (cpu.task != &task) {
        cpu.task_name = {};
    }
    task.cpu = where.cpu;
    cpu.where = where;
    cpu.task = &task;
    cpu.stack = &stack;
    cpu.has_just_trapped = false;
}

void StackFollower::resume_user(const Cpu& cpu, Task& task, Address address, const TaskCode& code) {
    task.kernel.end();
    if (task.user.resume_at(address, code)) {
        return;
    }
    if (const Mapping* mapping = code.space.mapping_at(address);
        mapping != nullptr && is_entry_point(*mapping, address)) {
        task.user.begin(TracedStack::Start::Outermost, address, code);
        return;
    }
    if (!may_be_handler(address, task.buffer == cpu.buffer, code) || !task.user.enter_handler(address, code)) {
        task.user.begin(TracedStack::Start::MidRun, address, code);
    }
}

void StackFollower::resume_kernel(const Cpu& cpu, Task& task, Address address, const TaskCode& code) {
    const bool is_switch = cpu.task != nullptr && cpu.task != &task && cpu.stack == &cpu.task->kernel &&
                           cpu.task->cpu == cpu.where.cpu && cpu.stack->has_begun();
    if (is_switch) {
        cpu.stack->flow_to(address, code);
    }
    if (task.kernel.resume_at(address, code)) {
        return;
    }
    if (is_switch) {
        // A task that is new to the trace comes out of the scheduler as the last one went in.
        task.kernel = *cpu.stack;
    } else {
        const bool is_entry = cpu.has_just_trapped || is_vector(address, code.isa.kernel);
        task.kernel.begin(is_entry ? TracedStack::Start::Outermost : TracedStack::Start::MidRun, address, code);
    }
}

void StackFollower::trap(Cpu& cpu, Where where, const Trap& trap) {
    arrive(cpu, where, trap.return_address);
    const TaskCode code = code_at(cpu, trap.return_address);
    cpu.stack->trap(trap, code);
    if (!cpu.task->unborn.empty() && trap.kind == TrapKind::SystemCall && is_clone(trap, code)) {
        fork(*cpu.task, trap, code);
    }
}

void StackFollower::fork(Task& parent, const Trap& trap, const TaskCode& code) {
    // A child that has run already came from a call that was not recognised.
    while (!parent.unborn.empty() && task_at({.task = parent.unborn.front().id}).user.has_begun()) {
        parent.unborn.pop_front();
    }
    if (parent.unborn.empty()) {
        return;
    }
    const Child next = parent.unborn.front();
    parent.unborn.pop_front();
    Task& child = task_at({.task = next.id});
    child.name = parent.name;
    if (next.is_thread) {
        child.user.begin(TracedStack::Start::Outermost, trap.return_address, code);
        child.user.trap(trap, code);
    } else {
        child.user = parent.user;
    }
}

}  // namespace tracefab::decode
