#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/recording_writer.hpp"
#include "qemu/wire.hpp"
#include "workload/flow_recorder.hpp"
#include "workload/guest_images.hpp"
#include "workload/guest_program.hpp"
#include "workload/sleep_timer.hpp"

namespace tracefab {

/// Turns the plugin's messages into the recording of one task, and notes what that leaves out.
class GuestRecorder {
public:
    GuestRecorder(const GuestProgram& guest, RecordingWriter& writer, std::uint64_t max_instructions,
                  std::optional<Time> max_sleep);

    /// Takes whole messages, until the limit is reached.
    void take(std::span<const qemu::Word> words);
    /// Nothing more will come: the task ended, by `signal` if there is one, or it was `cut`.
    void finish(std::uint32_t not_started, bool cut, std::optional<int> signal);

    bool started() const { return started_; }
    bool reached_limit() const { return flow_.reached_limit() || slept_past_limit_; }
    std::uint64_t instructions() const { return flow_.instructions(); }
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    struct Sleep {
        qemu::GuestTime request;
        bool has_deadline;
        Time length;
    };

    void take_message(qemu::MessageKind kind, ByteView bytes);
    void begin(const std::vector<Mapping>& mappings);
    void translated(const qemu::Translated& translation, ByteView code);
    void system_call(const qemu::SystemCall& call, ByteView attachment);
    void returned(std::int64_t result, ByteView attachment);
    void begin_sleep(const qemu::GuestTime& request);
    void end_sleep(bool interrupted, ByteView remaining);
    void warn(const std::string& warning);

    const GuestProgram& guest_;
    const SystemCallNumbers& numbers_;
    RecordingWriter& writer_;
    FlowRecorder flow_;
    GuestImages images_;
    SleepTimer timer_;
    std::vector<Stretch> stretches_;  ///< By the plugin's ID.
    qemu::SystemCall call_{};
    std::optional<Sleep> sleep_;  ///< That the open system call asks for.
    std::optional<Time> sleep_allowance_;
    bool slept_past_limit_ = false;
    bool started_ = false;
    bool returned_from_handler_ = false;
    std::optional<Address> first_generated_code_;
    std::vector<std::string> warnings_;
};

}  // namespace tracefab
