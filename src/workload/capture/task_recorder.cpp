#include "workload/capture/task_recorder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>

namespace tracefab {
namespace {

constexpr qemu::SignalSet fault_signals = qemu::set_of_signal(SIGILL) | qemu::set_of_signal(SIGTRAP) |
                                          qemu::set_of_signal(SIGBUS) | qemu::set_of_signal(SIGSEGV);

}  // namespace

TaskRecorder::TaskRecorder(RecordingContext& context, const RecordedTask& task)
    : context_(context),
      id_(task.id),
      writer_(context.writer.add_task(task)),
      flow_(*task.isa, writer_, context.instructions_left) {}

TaskRecorder::TaskRecorder(const RecordedTask& task, TaskRecorder& parent)
    : context_(parent.context_),
      id_(task.id),
      writer_(context_.writer.add_task(task)),
      flow_(*task.isa, writer_, context_.instructions_left, parent.flow_.after_system_call()),
      timer_(parent.timer_),
      lead_(parent.distance()),
      has_mappings_of_(parent.has_mappings_of_) {
    parent.flow_.request().starts = id_;
}

Distance TaskRecorder::distance() const {
    return {lead_.slept + (sleep_ ? sleep_->slept.value_or(Time{}) : Time{}),
            lead_.instructions + flow_.instructions()};
}

bool TaskRecorder::sleeps_past_limit() const {
    return is_in_call_ && sleep_ && lead_.slept + sleep_->length > context_.max_sleep;
}

void TaskRecorder::run(RingReader& ring) {
    for (std::span<const qemu::Word> words = ring.words(); !words.empty(); words = ring.words()) {
        const std::size_t taken = flow_.enter_each(words, stretches_);
        ring.skip(taken);
        if (taken < words.size()) {
            return;
        }
    }
}

void TaskRecorder::enter(const qemu::Entered& entered, ByteView code, CapturedImages& images, const Marks& causes) {
    require_sound_message(entered.id <= stretches_.size());
    if (entered.id < stretches_.size()) {
        flow_.forget_ids();
    }
    stretches_.resize(std::max<std::size_t>(stretches_.size(), entered.id + 1));
    Stretch& stretch = stretches_[entered.id] = {.start = entered.start};
    if ((entered.handles & qemu::set_of_signal(SIGILL)) != 0) {
        note_suspect(images, true);
    }
    KernelRequest needs;
    // There is no code at a misaligned address.
    if (!code.empty()) {
        const std::optional<Stretch> read =
            Stretch::of(images.isa(), context_.level, entered.start, entered.instructions, code);
        require_sound_message(read.has_value());
        stretch = *read;
        stretch.follows_no_fault = entered.handles != 0 && (entered.handles & fault_signals) == 0;
        needs = find_code(stretch.start, code, images);
    }
    if (!causes.empty() && sleep_ && sleep_->was_interrupted && flow_.in_system_call()) {
        // It lasts until the signal comes, however long that took on the host.
        sleep_.reset();
        flow_.request().sleep = {};
    }
    const std::vector<Milestone> senders = join(causes);
    needs.awaits.insert(needs.awaits.end(), senders.begin(), senders.end());
    if (needs.awaits.empty()) {
        flow_.enter(stretch);
    } else {
        flow_.enter_after(stretch, std::move(needs));
    }
}

void TaskRecorder::note_suspect(const CapturedImages& images, bool is_handled) {
    const Stretch* const stretch = flow_.stretch_in_doubt();
    if (stretch == nullptr) {
        return;
    }
    const Address address = stretch->address_of(stretch->count - 1);
    std::string place = "generated code";
    if (const CapturedImages::Entry* entry = images.find(address, {})) {
        place = fmt::format("{} of {}", readable_name(context_.symbols.function_at({&entry->mapping, 1}, address)),
                            entry->mapping.path);
    }
    context_.warnings.add(SuspectInstruction{is_handled, address, stretch->last_opcode, place});
}

/// Returns what a replay needs before it can run the code.
KernelRequest TaskRecorder::find_code(Address start, ByteView code, CapturedImages& images) {
    if (const CapturedImages::Entry* entry = images.find(start, code)) {
        if (!entry->added_by || has_mappings_of_[entry->added_by->milestone.task] >= entry->added_by->milestone.traps) {
            return {};
        }
        // Another thread mapped it. A process that was forked since may have been copied too early in the replay.
        has_mappings_of_[entry->added_by->milestone.task] = entry->added_by->milestone.traps;
        return {.mappings = {entry->mapping}, .awaits = join({*entry->added_by})};
    }
    if (const std::optional<Mapping> trampoline = images.map_if_trampoline(start, code)) {
        context_.notes.add_mapping(images.exec(), *trampoline);
    } else if (!std::exchange(ran_generated_code_, true)) {
        context_.warnings.add(fmt::format(
            "the program ran code that no file holds, first at {:#x} (generated code): decoders cannot follow it",
            raw(start)));
    }
    return {};
}

std::vector<Milestone> TaskRecorder::join(const Marks& marks) {
    std::vector<Milestone> milestones;
    for (const auto& [milestone, theirs] : marks) {
        if (milestone.task != id_) {
            const Distance ours = distance();
            lead_.slept += std::max(ours.slept, theirs.slept) - ours.slept;
            lead_.instructions += std::max(ours.instructions, theirs.instructions) - ours.instructions;
            milestones.push_back(milestone);
        }
    }
    return milestones;
}

void TaskRecorder::await(const Marks& marks) {
    const std::vector<Milestone> milestones = join(marks);
    std::vector<Milestone>& awaits = flow_.request().awaits;
    awaits.insert(awaits.end(), milestones.begin(), milestones.end());
}

void TaskRecorder::load_first_program(const CapturedImages& images) {
    for (const Mapping& mapping : images.mappings()) {
        writer_.add_initial_mapping(mapping);
    }
}

void TaskRecorder::exec(const std::string& name, const CapturedImages& images) {
    flow_.request().exec = name;
    flow_.request().mappings = images.mappings();
    is_in_call_ = false;
    stretches_.clear();
    flow_.forget_ids();
    has_mappings_of_.clear();
}

void TaskRecorder::system_call(const qemu::SystemCall& call, ByteView attachment) {
    settle_sleep();
    call_ = call;
    is_in_call_ = true;
    flow_.system_call(raw(call.number));
    if (reached_limit()) {
        return;
    }
    if ((call.number == qemu::Call::Nanosleep || call.number == qemu::Call::ClockNanosleep) && !attachment.empty()) {
        begin_sleep(take_struct<qemu::GuestTime>(attachment));
    }
    returned_from_handler_ |= call.number == qemu::Call::Sigreturn;
}

void TaskRecorder::returned(std::int64_t result, ByteView attachment, CapturedImages& images) {
    using namespace qemu::argument;
    const auto& [number, arguments] = call_;
    is_in_call_ = false;
    if (sleep_) {
        flow_.request().sleep = {};
        if (result == 0 || result == -EINTR) {
            end_sleep(result == -EINTR, attachment);
        }
    } else if (number == qemu::Call::ClockGettime && !attachment.empty()) {
        timer_.note_reading(arguments[qemu::argument::clock], take_struct<qemu::GuestTime>(attachment));
    } else if (number == qemu::Call::Mmap && !attachment.empty()) {
        if (const auto mapping = images.map(std::string(attachment.begin(), attachment.end()),
                                            Address{static_cast<std::uint64_t>(result)}, arguments[mmap_size],
                                            arguments[mmap_offset], mark())) {
            flow_.request().mappings.push_back(*mapping);
            has_mappings_of_[id_] = flow_.traps();
        }
    } else if ((number == qemu::Call::Write || number == qemu::Call::Writev) && result > 0) {
        const auto stream = static_cast<int>(arguments[descriptor]);
        flow_.request().printed =
            stream == STDOUT_FILENO || stream == STDERR_FILENO ? static_cast<std::uint32_t>(result) : 0;
    }
}

void TaskRecorder::begin_sleep(const qemu::GuestTime& request) {
    if (!request.is_valid()) {
        return;
    }
    const auto& [number, arguments] = call_;
    const bool has_deadline =
        number == qemu::Call::ClockNanosleep && (arguments[qemu::argument::clock_nanosleep_flags] & TIMER_ABSTIME) != 0;
    const Time length =
        has_deadline ? timer_.until(arguments[qemu::argument::clock], request) : SleepTimer::duration(request);
    sleep_ = {request, has_deadline, length};
    if (sleeps_past_limit()) {
        flow_.request().sleep = length;
    }
}

void TaskRecorder::end_sleep(bool interrupted, ByteView remaining) {
    std::optional<Time> slept;
    if (!interrupted) {
        slept = sleep_->length;
    } else if (!sleep_->has_deadline && !remaining.empty()) {
        slept = SleepTimer::elapsed(sleep_->request, take_struct<qemu::GuestTime>(remaining));
    }
    sleep_->was_interrupted = interrupted;
    sleep_->is_guess = !slept;
    flow_.request().sleep = std::min(slept.value_or(sleep_->length), sleep_->length);
    // A handler may yet show that another task ended an interrupted sleep.
    sleep_->slept = interrupted ? std::nullopt : slept;
}

void TaskRecorder::settle_sleep() {
    if (!sleep_) {
        return;
    }
    if (sleep_->is_guess) {
        context_.warnings.add(
            "a signal interrupted a sleep that does not tell how much was left: it is recorded at its full length");
    }
    lead_.slept += is_in_call_ ? Time{} : flow_.request().sleep;
    sleep_.reset();
}

void TaskRecorder::end(std::optional<int> signal, const Marks& killers) {
    if (is_in_call_) {
        flow_.request().sleep = {};
    }
    settle_sleep();
    flow_.end(signal, join(killers));
    close();
}

void TaskRecorder::cut() {
    settle_sleep();
    flow_.cut();
    close();
}

void TaskRecorder::close() {
    writer_.flush();
    if (flow_.saw_signal_handler() || returned_from_handler_) {
        context_.warnings.add(
            "a signal handler ran: its instructions are recorded, but the point of entry is inferred");
    }
    if (flow_.lost_last_target()) {
        context_.warnings.add("the program jumped to a bad address that QEMU does not report; it is recorded as 0");
    }
}

}  // namespace tracefab
