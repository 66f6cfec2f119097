#pragma once

#include <cstdint>
#include <vector>

#include "workload/capture/capture.hpp"
#include "workload/capture/qemu_process.hpp"
#include "workload/capture/task_tree.hpp"

namespace tracefab {

/// Reads the rings of all tasks, in an order in which things can have happened, and writes the draft of a recording.
class TreeRecorder {
public:
    TreeRecorder(const CapturedProgram& guest, const CaptureOptions& options, const Emulator& emulator,
                 SharedBoard& board, RecordingWriter& draft);

    /// Takes what has been reported, until a limit is reached. The reports must be of processes that had ended
    /// before this call. Returns how many words were waiting.
    std::uint64_t take(const std::vector<QemuProcesses::Report>& reports);
    /// Nothing more will come. Tasks that are left were `cut`, or else killed because the first process had ended.
    void finish(bool cut);

    bool started() const { return started_; }
    bool reached_limit() const { return reached_limit_; }
    /// Whether every task is in a system call, and none in a sleep that will be waited out.
    bool all_are_blocked() const;
    bool any_sleeps_past_limit() const;
    std::uint64_t instructions() const { return max_instructions_ - context_.instructions_left; }
    const std::set<std::string>& warnings() const { return context_.warnings.lines(); }
    const std::set<SuspectInstruction>& suspects() const { return context_.warnings.suspects(); }
    const DraftNotes& notes() const { return context_.notes; }

private:
    bool any_reached_limit() const;
    std::uint64_t merge_rings();
    void take_message(CapturedTask& task);
    void load(CapturedTask& task, const qemu::Loaded& loaded);
    void system_call(CapturedTask& task, const qemu::SystemCall& call, ByteView attachment);
    void returned(CapturedTask& task, std::int64_t result, ByteView attachment);
    void begin_child(CapturedTask& parent, qemu::RingNumber ring);
    void answer_exec(CapturedTask& task, const std::string& paths);

    const CaptureOptions& options_;
    const Emulator& emulator_;
    SharedBoard& board_;
    std::uint64_t max_instructions_;
    RecordingContext context_;
    CapturedFiles files_;
    CapturedTree tree_;
    CapturedTask* newborn_ = nullptr;  ///< Its ring has not been looked at yet.
    bool started_ = false;
    bool reached_limit_ = false;
};

}  // namespace tracefab
