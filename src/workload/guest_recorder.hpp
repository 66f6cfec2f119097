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
    GuestRecorder(const GuestProgram& guest, RecordingWriter& writer, std::uint64_t max_instructions);

    /// Takes whole messages, until the limit is reached.
    void take(std::span<const qemu::Word> words);
    /// Nothing more will come: the task ended, by `signal` if there is one, or it was `cut`.
    void finish(std::uint32_t not_started, bool cut, std::optional<int> signal);

    bool started() const { return started_; }
    bool reached_limit() const { return flow_.reached_limit(); }
    std::uint64_t instructions() const { return flow_.instructions(); }
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    void take_message(qemu::MessageKind kind, ByteView bytes);
    void begin(const std::vector<Mapping>& mappings);
    void translated(const qemu::Translated& translation, ByteView code);
    void system_call(const qemu::SystemCall& call, ByteView attachment);
    void returned(std::int64_t result, ByteView attachment);
    Time sleep_of(const qemu::GuestTime& time);
    void warn(const std::string& warning);

    const GuestProgram& guest_;
    const SystemCallNumbers& numbers_;
    RecordingWriter& writer_;
    FlowRecorder flow_;
    GuestImages images_;
    SleepTimer timer_;
    std::vector<Stretch> stretches_;  ///< By the plugin's ID.
    qemu::SystemCall call_{};
    std::optional<qemu::GuestTime> sleep_request_;
    bool started_ = false;
    bool returned_from_handler_ = false;
    std::optional<Address> first_generated_code_;
    std::vector<std::string> warnings_;
};

}  // namespace tracefab
