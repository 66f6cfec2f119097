#include "workload/capture/task_order.hpp"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace tracefab {
namespace {

using qemu::Call;
namespace argument = qemu::argument;

enum class FutexRole : std::uint8_t { None, Waits, Wakes };

FutexRole futex_role_of(const qemu::SystemCall* call) {
    if (call == nullptr || call->number != Call::Futex) {
        return FutexRole::None;
    }
    switch (static_cast<int>(call->arguments[argument::futex_operation]) & FUTEX_CMD_MASK) {
        case FUTEX_WAIT:
        case FUTEX_WAIT_BITSET:
        case FUTEX_LOCK_PI: return FutexRole::Waits;
        case FUTEX_WAKE:
        case FUTEX_WAKE_BITSET:
        case FUTEX_WAKE_OP:
        case FUTEX_REQUEUE:
        case FUTEX_CMP_REQUEUE:
        case FUTEX_UNLOCK_PI: return FutexRole::Wakes;
        default: return FutexRole::None;
    }
}

/// Either call can reach the host's kernel first while both are open. Assumed: processes that share a futex have it
/// at one address, as after a fork.
void pair_futex_calls(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call) {
    const FutexRole role = futex_role_of(&call);
    const bool is_private = (call.arguments[argument::futex_operation] & FUTEX_PRIVATE_FLAG) != 0;
    for (CapturedTask& other : tree.tasks()) {
        const qemu::SystemCall* const theirs = other.recorder.open_call();
        const FutexRole their_role = futex_role_of(theirs);
        if (role == FutexRole::None || their_role == FutexRole::None || their_role == role || other.has_ended ||
            (is_private && &other.process != &task.process) ||
            theirs->arguments[argument::futex_address] != call.arguments[argument::futex_address]) {
            continue;
        }
        const bool waits = role == FutexRole::Waits;
        keep_latest((waits ? task : other).wakers, (waits ? other : task).recorder.mark());
    }
}

void leave_futex(CapturedTask& task, const qemu::SystemCall& call, std::int64_t result) {
    if (futex_role_of(&call) != FutexRole::Waits || (result != 0 && result != -EAGAIN)) {
        return;
    }
    task.recorder.await(task.wakers);
    const auto& exits = task.process.exit_futexes;
    if (const auto exit = exits.find(call.arguments[argument::futex_address]); exit != exits.end()) {
        task.recorder.await({exit->second});
    }
}

void send_to_thread(CapturedTree& tree, const CapturedTask& sender, std::uint64_t thread, std::uint64_t signal) {
    if (const CapturedTask* const target = tree.task_on_host(static_cast<pid_t>(thread))) {
        target->process.signals.send({static_cast<int>(signal), target->recorder.id(), false, sender.recorder.mark()});
    }
}

void send_to_processes(CapturedTree& tree, const CapturedTask& sender, const qemu::SystemCall& call) {
    const auto pid = static_cast<pid_t>(call.arguments[argument::kill_target]);
    const CapturedSignals::Sent sent{
        static_cast<int>(call.arguments[argument::kill_signal]), {}, pid <= 0, sender.recorder.mark()};
    if (CapturedProcess* const target = tree.process_on_host(pid)) {
        target->signals.send(sent);
    } else if (sent.to_group) {
        for (const CapturedTask& task : tree.tasks()) {
            task.process.signals.send(sent);
        }
    }
}

/// `status` is none where the guest did not ask for it.
void reap(CapturedTree& tree, CapturedTask& task, CapturedProcess& child, std::optional<int> status) {
    tree.end_process(child, status.value_or(0));
    task.recorder.await(child.ends());
    std::erase(task.process.children, &child);
}

/// The child has stopped or continued, or perhaps ended.
void await_news_of(CapturedTask& task, const CapturedProcess& child) {
    task.recorder.await(child.last_traps);
    for (const CapturedTask* const thread : child.threads) {
        if (thread->host_id != 0 && thread->recorder.mark().milestone.traps != 0) {
            task.recorder.await({thread->recorder.mark()});
        }
    }
}

void leave_wait(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call, std::int64_t result,
                ByteView attachment) {
    if (result == -ECHILD) {
        // Linux reaps the children of a process that ignores SIGCHLD.
        for (CapturedProcess* const child : std::vector(task.process.children)) {
            if (child->exit_group && CapturedTree::has_finished(*child)) {
                reap(tree, task, *child, std::nullopt);
            }
        }
        return;
    }
    std::int64_t pid = result;
    std::optional<int> status;
    bool has_ended = (call.arguments[argument::wait4_options] & (WUNTRACED | WCONTINUED)) == 0;
    if (call.number == Call::Waitid && !attachment.empty()) {
        const auto info = take_struct<qemu::GuestChildInfo>(attachment);
        pid = info.pid;
        has_ended = info.code == CLD_EXITED || info.code == CLD_KILLED || info.code == CLD_DUMPED;
        status = info.code == CLD_EXITED ? 0 : W_EXITCODE(0, info.status);
    } else if (result > 0 && !attachment.empty()) {
        status = take_struct<int>(attachment);
        has_ended = WIFEXITED(*status) || WIFSIGNALED(*status);
    }
    if (CapturedProcess* const child = tree.process_on_host(pid)) {
        has_ended ? reap(tree, task, *child, status) : await_news_of(task, *child);
    }
}

/// Every descriptor for writing is closed, though the reports of an exit or an exec that did so may be yet to come.
void await_end_of_data(CapturedTree& tree, CapturedTask& task, const Channel& channel) {
    for (const CapturedTask& other : tree.tasks()) {
        CapturedProcess& process = other.process;
        if (other.has_ended || !process.descriptors.can_write_to(channel, false)) {
            continue;
        }
        if (CapturedTree::has_finished(process)) {
            tree.end_process(process, std::nullopt);
        } else if (other.recorder.is_in(Call::Execve) && !process.descriptors.can_write_to(channel, true)) {
            task.recorder.await({other.recorder.mark()});
        }
    }
    task.recorder.await(channel.closes());
}

void leave_read(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call, std::int64_t result) {
    const std::uint64_t flags = call.number == Call::Recvfrom  ? call.arguments[argument::recvfrom_flags]
                                : call.number == Call::Recvmsg ? call.arguments[argument::recvmsg_flags]
                                                               : 0;
    if (result > 0) {
        task.recorder.await(task.channel->read(result, (flags & MSG_PEEK) != 0));
    } else if (result == 0 && (call.number == Call::Recvmsg || call.arguments[argument::transfer_size] != 0)) {
        await_end_of_data(tree, task, *task.channel);
    }
}

bool reads(Call number) {
    return number == Call::Read || number == Call::Readv || number == Call::Recvfrom || number == Call::Recvmsg;
}

bool writes(Call number) {
    return number == Call::Write || number == Call::Writev || number == Call::Sendto || number == Call::Sendmsg;
}

void enter_write(CapturedTask& task, const qemu::SystemCall& call) {
    task.channel = task.process.descriptors.written_by(call.arguments[argument::descriptor]);
    if (task.channel) {
        const bool tells_size = call.number == Call::Write || call.number == Call::Sendto;
        task.channel->begin_write(task.recorder.mark(),
                                  tells_size ? call.arguments[argument::transfer_size] : UINT64_MAX);
    }
}

}  // namespace

void order_call(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call) {
    CapturedProcess& process = task.process;
    const auto& arguments = call.arguments;
    if (reads(call.number)) {
        task.channel = process.descriptors.read_from(arguments[argument::descriptor]);
    } else if (writes(call.number)) {
        enter_write(task, call);
    }
    switch (call.number) {
        case Call::Futex: return pair_futex_calls(tree, task, call);
        case Call::Kill:
        case Call::Sigqueueinfo: return send_to_processes(tree, task, call);
        case Call::Tkill:
            return send_to_thread(tree, task, arguments[argument::kill_target], arguments[argument::kill_signal]);
        case Call::Tgkill:
        case Call::Tgsigqueueinfo:
            return send_to_thread(tree, task, arguments[argument::tgkill_thread], arguments[argument::tgkill_signal]);
        case Call::SetTidAddress: task.exit_futex = arguments[argument::tid_address]; return;
        case Call::Exit:
            process.own_exits.push_back(task.recorder.mark());
            process.exit_futexes[task.exit_futex] = task.recorder.mark();
            return;
        case Call::ExitGroup:
            // A join of a thread that has already ended makes no system call.
            task.recorder.await(process.own_exits);
            process.exit_group = process.exit_group.value_or(task.recorder.mark());
            return;
        default: return process.descriptors.enter(call, task.recorder.mark());
    }
}

void order_return(CapturedTree& tree, CapturedTask& task, const qemu::SystemCall& call, std::int64_t result,
                  ByteView attachment) {
    if (task.channel && reads(call.number)) {
        leave_read(tree, task, call, result);
    } else if (task.channel) {
        task.channel->end_write(task.recorder.mark().milestone, std::max<std::int64_t>(result, 0));
    } else if (call.number == Call::Futex) {
        leave_futex(task, call, result);
    } else if (call.number == Call::Wait4 || call.number == Call::Waitid) {
        leave_wait(tree, task, call, result, attachment);
    } else if (call.number == Call::Sigtimedwait && result > 0) {
        task.recorder.await(causes_of_signal(tree, task, qemu::set_of_signal(result)));
    } else if (call.number == Call::Sigaction && !attachment.empty()) {
        task.process.signals.set_action(call.arguments[argument::sigaction_signal],
                                        take_struct<qemu::SignalAction>(attachment));
    } else {
        task.process.descriptors.leave(call, result, attachment);
    }
    task.channel.reset();
    task.wakers.clear();
}

Marks causes_of_signal(CapturedTree& tree, CapturedTask& task, qemu::SignalSet signals) {
    Marks causes = task.process.signals.take(signals, task.recorder.id());
    if ((signals & qemu::set_of_signal(SIGCHLD)) == 0) {
        return causes;
    }
    // The reader lags. A child that is gone for no reason yet reported may have been killed after this signal.
    for (const bool needs_reason : {true, false}) {
        const bool searches = needs_reason || causes.empty();
        for (CapturedProcess* const child : task.process.children) {
            const bool has_reason = child->is_gone || child->exit_group || !child->signals.killers().empty();
            if (searches && !child->is_announced && (has_reason || !needs_reason) &&
                CapturedTree::has_finished(*child)) {
                tree.end_process(*child, std::nullopt);
                child->is_announced = true;
                const Marks ends = child->ends();
                causes.insert(causes.end(), ends.begin(), ends.end());
            }
        }
    }
    return causes;
}

}  // namespace tracefab
