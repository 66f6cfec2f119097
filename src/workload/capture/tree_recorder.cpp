#include "workload/capture/tree_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <queue>

#include "host/folders.hpp"
#include "workload/capture/task_order.hpp"

namespace tracefab {
namespace {

/// A trap that awaits them all still fits in a chunk.
constexpr std::size_t most_captured_tasks = 1U << 18U;

/// Like QEMU for other files, it prefers the one in the sysroot. Throws InputError.
CapturedProgram find_program_of_exec(const CapturedProcess& process, const std::filesystem::path& given,
                                     const std::filesystem::path& on_host,
                                     const std::optional<std::filesystem::path>& sysroot) {
    if (given == "/proc/self/exe") {
        return find_guest_program(process.program, sysroot);
    }
    if (sysroot && given.is_absolute() && is_file(*sysroot / given.relative_path())) {
        return find_guest_program(std::filesystem::absolute(*sysroot / given.relative_path()), sysroot);
    }
    if (on_host.empty()) {
        throw InputError(given.string(), "the file has no path that tracefab can open");
    }
    return find_guest_program(on_host, sysroot);
}

/// The cause without the fix, which is worded for a program that the user has named.
std::string cause_of(const InputError& refusal) {
    const std::string text = refusal.what();
    return text.substr(0, text.rfind("; "));
}

}  // namespace

TreeRecorder::TreeRecorder(const CapturedProgram& guest, const CaptureOptions& options, const Emulator& emulator,
                           SharedBoard& board, RecordingWriter& draft)
    : options_(options),
      emulator_(emulator),
      board_(board),
      max_instructions_(options.max_instructions.value_or(std::numeric_limits<std::uint64_t>::max())),
      context_{draft, emulator.level, max_instructions_, options.max_sleep.value_or(Time::never())},
      files_(context_.warnings),
      tree_(context_, board, guest) {}

std::uint64_t TreeRecorder::take(const std::vector<QemuProcesses::Report>& reports) {
    // Only a death from before the merge is sure to have its cause in it.
    std::vector<CapturedProcess*> dead;
    for (CapturedTask& task : tree_.tasks()) {
        const auto has_died = [](const CapturedTask* thread) {
            return thread->host_id == 0 || (thread->ring->ring().owner & FUTEX_OWNER_DIED) != 0;
        };
        const std::vector<CapturedTask*>& threads = task.process.threads;
        if (task.ring && &task == threads.front() && task.host_id != 0 && std::ranges::all_of(threads, has_died)) {
            dead.push_back(&task.process);
        }
    }
    const std::uint64_t words = merge_rings();
    if (reached_limit_) {
        return words;
    }
    tree_.end_exited_threads();
    for (const QemuProcesses::Report& report : reports) {
        if (CapturedProcess* const process = tree_.process_on_host(report.pid)) {
            tree_.end_process(*process, report.status);
        }
    }
    for (CapturedProcess* const process : dead) {
        if (CapturedTree::has_finished(*process)) {
            tree_.end_process(*process, std::nullopt);
        }
    }
    reached_limit_ = any_reached_limit();
    tree_.sweep();
    // No other task can end the sleep.
    reached_limit_ |= tree_.tasks().size() == 1 && any_sleeps_past_limit();
    if (!reached_limit_) {
        for (CapturedTask& task : tree_.tasks()) {
            if (task.ring) {
                task.ring->acknowledge();
            }
        }
    }
    return words;
}

/// The cause of a message was published before the message got its stamp, so it is in the same merge or an earlier one.
std::uint64_t TreeRecorder::merge_rings() {
    const qemu::Stamp horizon = board_->next_stamp;
    using Due = std::pair<qemu::Stamp, TaskId>;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
    const auto run_to_message = [&](CapturedTask& task) {
        if (reached_limit_) {
            return;
        }
        task.recorder.run(*task.ring);
        reached_limit_ = task.recorder.reached_limit();
        if (reached_limit_) {
            return;
        }
        if (const auto stamp = task.ring->next_stamp(); stamp && *stamp < horizon) {
            due.emplace(*stamp, task.recorder.id());
        }
    };
    std::uint64_t words = 0;
    for (CapturedTask& task : tree_.tasks()) {
        if (task.ring) {
            words += task.ring->look();
            run_to_message(task);
        }
    }
    while (!due.empty() && !reached_limit_) {
        const auto [stamp, id] = due.top();
        due.pop();
        CapturedTask* const task = tree_.task(id);
        if (task == nullptr || !task->ring) {
            continue;
        }
        task->latest_stamp = stamp;
        take_message(*task);
        reached_limit_ |= task->recorder.reached_limit();
        if (!task->ring) {
            continue;
        }
        if (!reached_limit_ && !task->recorder.sleeps_past_limit()) {
            task->ring->acknowledge();
        }
        run_to_message(*task);
        if (CapturedTask* const child = std::exchange(newborn_, nullptr)) {
            words += child->ring->look();
            run_to_message(*child);
        }
    }
    return words;
}

void TreeRecorder::take_message(CapturedTask& task) {
    auto [kind, bytes] = task.ring->take_message();
    require_sound_message(task.process.images || kind == qemu::MessageKind::Started ||
                          kind == qemu::MessageKind::Loaded);
    switch (kind) {
        case qemu::MessageKind::Started: return tree_.know_on_host(task, take_struct<qemu::Started>(bytes).thread);
        case qemu::MessageKind::Loaded: return load(task, take_struct<qemu::Loaded>(bytes));
        case qemu::MessageKind::Progress: return;
        case qemu::MessageKind::StoppedEarly:
            return task.recorder.stop_early(take_struct<qemu::StoppedEarly>(bytes).not_started);
        case qemu::MessageKind::Entered: {
            const auto entered = take_struct<qemu::Entered>(bytes);
            const Marks causes = entered.handles != 0 ? causes_of_signal(tree_, task, entered.handles) : Marks{};
            return task.recorder.enter(entered, bytes, *task.process.images, causes);
        }
        case qemu::MessageKind::SystemCall: {
            const auto call = take_struct<qemu::SystemCall>(bytes);
            return system_call(task, call, bytes);
        }
        case qemu::MessageKind::SystemCallReturn: {
            const auto message = take_struct<qemu::SystemCallReturn>(bytes);
            return returned(task, message.result, bytes);
        }
    }
    require_sound_message(false);
}

void TreeRecorder::load(CapturedTask& task, const qemu::Loaded& loaded) {
    require_sound_message(task.next_program.has_value());
    const CapturedProgram program = *std::exchange(task.next_program, std::nullopt);
    CapturedProcess& process = task.process;
    if (!std::exchange(started_, true)) {
        return task.recorder.load_first_program(process.images.emplace(files_, program, loaded, Milestone{}));
    }
    const Mark exec = task.recorder.mark();
    tree_.end_other_threads(task);
    process.name = std::filesystem::path(task.exec_path).filename();
    process.program = program.program.path;
    process.descriptors.exec(exec);
    process.signals.exec();
    task.recorder.exec(process.name, process.images.emplace(files_, program, loaded, exec.milestone));
}

void TreeRecorder::system_call(CapturedTask& task, const qemu::SystemCall& call, ByteView attachment) {
    task.recorder.system_call(call, attachment);
    if (task.recorder.reached_limit()) {
        return;
    }
    if (call.number == qemu::Call::Clone) {
        begin_child(task, take_struct<qemu::RingNumber>(attachment));
    } else if (call.number == qemu::Call::Execve) {
        answer_exec(task, {attachment.begin(), attachment.end()});
    } else {
        order_call(tree_, task, call);
    }
}

void TreeRecorder::returned(CapturedTask& task, std::int64_t result, ByteView attachment) {
    require_sound_message(task.recorder.open_call() != nullptr);
    const qemu::SystemCall call = *task.recorder.open_call();
    task.recorder.returned(result, attachment, *task.process.images);
    if (call.number == qemu::Call::Clone) {
        if (result < 0) {
            tree_.abandon_child(task);
        } else if (CapturedTask* const child = tree_.task(task.child); child != nullptr && child->host_id == 0) {
            tree_.know_on_host(*child, static_cast<pid_t>(result));
        }
    } else if (call.number == qemu::Call::Execve) {
        if (result == -ENOEXEC && !task.next_program) {
            context_.warnings.add(fmt::format("an exec of {} failed: {}", task.exec_path, task.exec_refusal));
        }
        task.next_program.reset();
    } else {
        order_return(tree_, task, call, result, attachment);
    }
}

void TreeRecorder::begin_child(CapturedTask& parent, qemu::RingNumber ring) {
    if (ring != qemu::no_ring && context_.notes.births.size() < most_captured_tasks) {
        newborn_ = &tree_.begin_child(parent, ring);
        return;
    }
    context_.warnings.add(fmt::format("the recording is cut, because it can follow only {} tasks at once and {} in all",
                                      board_.ring_count(), most_captured_tasks));
    reached_limit_ = true;
}

void TreeRecorder::answer_exec(CapturedTask& task, const std::string& paths) {
    const std::size_t split = std::min(paths.find('\0'), paths.size());
    task.exec_path = paths.substr(0, split);
    auto& answer = task.ring->ring().exec_command;
    answer.front() = '\0';
    try {
        const CapturedProgram program = find_program_of_exec(
            task.process, task.exec_path, paths.substr(std::min(split + 1, paths.size())), options_.sysroot);
        if (const Isa& isa = task.process.images->isa(); program.isa != &isa) {
            throw InputError(program.program.path.string(),
                             fmt::format("the program is for the wrong architecture ({}); build it for {}",
                                         program.isa->name, isa.name));
        }
        std::string words;
        for (const std::string& word : qemu_command(program, emulator_, board_, task.ring->number())) {
            words += word + '\0';
        }
        words += program.program.path.string() + '\0' + '\0';
        require_sound_message(words.size() <= answer.size());
        std::copy(words.begin(), words.end(), answer.begin());
        task.next_program = program;
        tree_.release_vfork_parent(task);
    } catch (const InputError& refusal) {
        task.exec_refusal = cause_of(refusal);
    }
}

bool TreeRecorder::any_reached_limit() const {
    return std::ranges::any_of(tree_.tasks(), [](const CapturedTask& task) { return task.recorder.reached_limit(); });
}

bool TreeRecorder::all_are_blocked() const {
    return std::ranges::all_of(tree_.tasks(), [](const CapturedTask& task) {
        const TaskRecorder& recorder = task.recorder;
        return !task.ring || task.host_id == 0 ||
               (recorder.open_call() != nullptr && !recorder.sleeps_within_limit() && !task.next_program);
    });
}

bool TreeRecorder::any_sleeps_past_limit() const {
    return std::ranges::any_of(tree_.tasks(),
                               [](const CapturedTask& task) { return task.ring && task.recorder.sleeps_past_limit(); });
}

void TreeRecorder::finish(bool cut) {
    merge_rings();
    if (cut || reached_limit_) {
        tree_.cut_all();
    } else {
        tree_.end_all(tree_.first_process().ends());
    }
    reached_limit_ |= any_reached_limit();
}

}  // namespace tracefab
