#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "files/elf/symbols.hpp"
#include "files/recording/writer.hpp"
#include "workload/capture/final_recording.hpp"
#include "workload/capture/flow_recorder.hpp"
#include "workload/capture/images.hpp"
#include "workload/capture/mark.hpp"
#include "workload/capture/shared_board.hpp"
#include "workload/capture/sleep_timer.hpp"
#include "workload/capture/warnings.hpp"

namespace tracefab {

/// What the recorders of all tasks share.
struct RecordingContext {
    RecordingWriter& writer;
    const ArchitectureLevel& level;
    std::uint64_t instructions_left;
    Time max_sleep;
    CaptureWarnings warnings{};
    DraftNotes notes{};
    Symbols symbols{};
};

/// Turns the plugin's messages into the recording of one task, and notes what that leaves out.
class TaskRecorder {
public:
    TaskRecorder(RecordingContext& context, const RecordedTask& task);
    /// For a task that the parent's open system call starts.
    TaskRecorder(const RecordedTask& task, TaskRecorder& parent);

    TaskId id() const { return id_; }
    /// Its latest trap.
    Mark mark() const { return {{id_, flow_.traps()}, distance()}; }
    /// The call that it has entered and not returned from, or null.
    const qemu::SystemCall* open_call() const { return is_in_call_ ? &call_ : nullptr; }
    bool is_in(qemu::Call number) const { return is_in_call_ && call_.number == number; }
    /// It has begun an instruction since its latest system call.
    bool is_running() const { return !flow_.in_system_call(); }
    bool reached_limit() const { return flow_.reached_limit() || distance().slept > context_.max_sleep; }
    bool sleeps_within_limit() const { return is_in_call_ && sleep_ && !sleeps_past_limit(); }
    bool sleeps_past_limit() const;

    /// Takes the waiting words, up to a message or the limit.
    void run(RingReader& ring);
    /// `causes`: what led to the signal, if the code is a handler.
    void enter(const qemu::Entered& entered, ByteView code, CapturedImages& images, const Marks& causes);
    /// Notes the instruction that the task is at, if that may be one which its core lacks.
    void note_suspect(const CapturedImages& images, bool is_handled);
    void stop_early(std::uint32_t not_started) { flow_.stop_early(not_started); }
    void system_call(const qemu::SystemCall& call, ByteView attachment);
    void returned(std::int64_t result, ByteView attachment, CapturedImages& images);

    // These add to the latest system call.
    void await(const Marks& marks);
    void start_no_task() { flow_.request().starts = {}; }
    void exec(const std::string& name, const CapturedImages& images);

    void load_first_program(const CapturedImages& images);
    /// The task ended, by `signal` if there is one, because of the `killers`.
    void end(std::optional<int> signal, const Marks& killers);
    void cut();

private:
    struct Sleep {
        qemu::GuestTime request;
        bool has_deadline;
        Time length;
        std::optional<Time> slept{};  ///< Once the call has returned.
        bool was_interrupted = false;
        bool is_guess = false;
    };

    Distance distance() const;
    std::vector<Milestone> join(const Marks& marks);
    KernelRequest find_code(Address start, ByteView code, CapturedImages& images);
    void begin_sleep(const qemu::GuestTime& request);
    void end_sleep(bool interrupted, ByteView remaining);
    void settle_sleep();
    void close();

    RecordingContext& context_;
    TaskId id_;
    TaskWriter& writer_;
    FlowRecorder flow_;
    SleepTimer timer_;
    std::vector<Stretch> stretches_;  ///< By the plugin's ID.
    qemu::SystemCall call_{};
    bool is_in_call_ = false;
    std::optional<Sleep> sleep_;  ///< That the latest system call asked for.
    Distance lead_;               ///< Of the distance over the task's own instructions and latest sleep.
    /// For each task, the latest of its traps that added a mapping which this task is sure to have in a replay.
    std::map<TaskId, std::uint64_t> has_mappings_of_;
    bool returned_from_handler_ = false;
    bool ran_generated_code_ = false;
};

}  // namespace tracefab
