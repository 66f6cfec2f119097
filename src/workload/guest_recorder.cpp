#include "workload/guest_recorder.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <stdexcept>

namespace tracefab {
namespace {

/// Any fixed number will do: the host's would make two recordings of one run differ.
constexpr TaskId first_task_id{1000};
/// Far more than QEMU's translation cache can hold.
constexpr qemu::Word most_translations = 1U << 24U;

void require_sound_message(bool sound) {
    if (!sound) {
        throw std::runtime_error(
            "the QEMU plugin sent nonsense: it is from another build, or the program overwrote it");
    }
}

/// Removes a struct from the front of `bytes`.
template <class Struct>
Struct take_struct(ByteView& bytes) {
    require_sound_message(bytes.size() >= sizeof(Struct));
    Struct value;
    std::memcpy(&value, bytes.data(), sizeof(value));
    bytes = bytes.subspan(sizeof(value));
    return value;
}

}  // namespace

GuestRecorder::GuestRecorder(const GuestProgram& guest, RecordingWriter& writer, std::uint64_t max_instructions,
                             std::optional<Time> max_sleep)
    : guest_(guest),
      numbers_(guest.isa->system_calls),
      writer_(writer),
      flow_(writer, max_instructions),
      images_(guest),
      sleep_allowance_(max_sleep) {}

void GuestRecorder::take(std::span<const qemu::Word> words) {
    while (!words.empty() && !reached_limit()) {
        const qemu::Word word = words.front();
        words = words.subspan(1);
        if (word < stretches_.size()) [[likely]] {
            flow_.enter(stretches_[word]);
            continue;
        }
        const std::size_t size = qemu::message_bytes.get(word);
        require_sound_message(qemu::is_message.is_set(word) && size <= words.size_bytes());
        take_message(static_cast<qemu::MessageKind>(qemu::message_kind.get(word)),
                     {reinterpret_cast<const std::uint8_t*>(words.data()), size});
        words = words.subspan(divide_up(size, sizeof(qemu::Word)));
    }
}

void GuestRecorder::take_message(qemu::MessageKind kind, ByteView bytes) {
    require_sound_message(started_ != (kind == qemu::MessageKind::Loaded));
    switch (kind) {
        case qemu::MessageKind::Loaded: return begin(images_.load(take_struct<qemu::Loaded>(bytes)));
        case qemu::MessageKind::StoppedEarly:
            return flow_.stop_early(take_struct<qemu::StoppedEarly>(bytes).not_started);
        case qemu::MessageKind::Translated: {
            const auto translation = take_struct<qemu::Translated>(bytes);
            return translated(translation, bytes);
        }
        case qemu::MessageKind::SystemCall: {
            const auto call = take_struct<qemu::SystemCall>(bytes);
            return system_call(call, bytes);
        }
        case qemu::MessageKind::SystemCallReturn: {
            const auto message = take_struct<qemu::SystemCallReturn>(bytes);
            return returned(message.result, bytes);
        }
    }
    require_sound_message(false);
}

void GuestRecorder::begin(const std::vector<Mapping>& mappings) {
    writer_.begin_task(
        {.id = first_task_id, .isa = guest_.isa, .name = guest_.program.path.filename(), .initial_mappings = mappings});
    started_ = true;
}

void GuestRecorder::translated(const qemu::Translated& translation, ByteView code) {
    require_sound_message(translation.id < most_translations);
    stretches_.resize(std::max<std::size_t>(stretches_.size(), translation.id + 1));
    Stretch& stretch = stretches_[translation.id] = {.start = translation.start};
    if (code.empty()) {
        return;  // A misaligned address.
    }
    require_sound_message(code.size() == translation.instructions * Block::full_size);
    stretch.count = translation.instructions;
    // QEMU ends a translation at every waypoint, so only the last instruction can be one.
    stretch.last =
        guest_.isa->classify(get_le<std::uint32_t>(code.last(Block::full_size)), stretch.address_of(stretch.count - 1));
    if (images_.holds(stretch.start, code)) {
        return;
    }
    if (const std::optional<Mapping> trampoline = images_.map_if_trampoline(stretch.start, code)) {
        writer_.add_initial_mapping(*trampoline);
    } else if (!first_generated_code_) {
        first_generated_code_ = stretch.start;
    }
}

void GuestRecorder::system_call(const qemu::SystemCall& call, ByteView attachment) {
    call_ = call;
    flow_.system_call(static_cast<std::uint32_t>(call.number));
    sleep_.reset();
    if (reached_limit()) {
        return;
    }
    if (!attachment.empty()) {
        begin_sleep(take_struct<qemu::GuestTime>(attachment));
    }
    returned_from_handler_ |= call.number == numbers_.rt_sigreturn;
    if (call.number == numbers_.execve || call.number == numbers_.execveat) {
        warn(
            "the program called exec, which is not followed: the recording ends where an exec succeeds, and an exec "
            "of a program that only QEMU can run may fail");
    }
}

void GuestRecorder::returned(std::int64_t result, ByteView attachment) {
    const auto& [number, arguments] = call_;
    if (sleep_ && (result == 0 || result == -EINTR)) {
        end_sleep(result == -EINTR, attachment);
    } else if (number == numbers_.clock_gettime && !attachment.empty()) {
        timer_.note_reading(arguments[qemu::argument::clock], take_struct<qemu::GuestTime>(attachment));
    } else if (number == numbers_.mmap && !attachment.empty()) {
        if (const auto mapping = images_.map(
                std::string(attachment.begin(), attachment.end()), Address{static_cast<std::uint64_t>(result)},
                arguments[qemu::argument::mmap_size], arguments[qemu::argument::mmap_offset])) {
            flow_.request().mappings.push_back(*mapping);
        }
    } else if (number == numbers_.clone && result > 0) {
        warn((arguments[qemu::argument::clone_flags] & CLONE_THREAD) != 0
                 ? "the program started a thread, which is not followed: only the first thread is recorded"
                 : "the program forked, and the child is not followed: only the first process is recorded");
    }
}

void GuestRecorder::begin_sleep(const qemu::GuestTime& request) {
    if (!request.is_valid()) {
        return;
    }
    const auto& [number, arguments] = call_;
    const bool has_deadline =
        number == numbers_.clock_nanosleep && (arguments[qemu::argument::clock_nanosleep_flags] & TIMER_ABSTIME) != 0;
    const Time length =
        has_deadline ? timer_.until(arguments[qemu::argument::clock], request) : SleepTimer::duration(request);
    sleep_ = {request, has_deadline, length};
    if (sleep_allowance_ && length > *sleep_allowance_) {
        flow_.request().sleep = length;
        slept_past_limit_ = true;
    }
}

void GuestRecorder::end_sleep(bool interrupted, ByteView remaining) {
    std::optional<Time> slept;
    if (!interrupted) {
        slept = sleep_->length;
    } else if (!sleep_->has_deadline && !remaining.empty()) {
        slept = SleepTimer::elapsed(sleep_->request, take_struct<qemu::GuestTime>(remaining));
    }
    if (!slept) {
        warn("a signal interrupted a sleep that does not tell how much was left: it is recorded at its full length");
    }
    flow_.request().sleep = std::min(slept.value_or(sleep_->length), sleep_->length);
    if (sleep_allowance_) {
        sleep_allowance_ = *sleep_allowance_ - flow_.request().sleep;
    }
}

void GuestRecorder::finish(std::uint32_t not_started, bool cut, std::optional<int> signal) {
    if (!started_) {
        begin({});
    }
    flow_.stop_early(not_started);
    if (cut) {
        flow_.cut();
    } else {
        flow_.end(signal);
    }
    if (flow_.saw_signal_handler() || returned_from_handler_) {
        warn("a signal handler ran: its instructions are recorded, but the point of entry is inferred");
    }
    if (first_generated_code_) {
        warn(
            fmt::format("the program ran code that no file holds, first at {:#x} (generated code): "
                        "decoders cannot follow it",
                        raw(*first_generated_code_)));
    }
    if (flow_.lost_last_target()) {
        warn("the program jumped to a bad address that QEMU does not report; it is recorded as 0");
    }
}

void GuestRecorder::warn(const std::string& warning) {
    if (std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end()) {
        warnings_.push_back(warning);
    }
}

}  // namespace tracefab
