#pragma once

#include <cstdint>
#include <optional>

#include "files/recording_writer.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// Instructions that QEMU translated as a unit. It also ends one at a page boundary or a size limit.
struct Stretch {
    Address start{};
    std::uint32_t count = 0;  ///< Zero if nothing could be fetched at `start`.
    Instruction last;

    Address address_of(std::uint32_t index) const { return start + index * Block::full_size; }
};

/// Turns the stretches that one task enters into blocks and traps. QEMU says only where each stretch begins, so how
/// one ended is worked out from where the next begins.
class FlowRecorder {
public:
    FlowRecorder(RecordingWriter& writer, std::uint64_t max_instructions) : writer_(writer), limit_(max_instructions) {}

    void enter(const Stretch& stretch);
    /// So many instructions of the running stretch never started.
    void stop_early(std::uint32_t not_started);
    /// The running stretch ended in a system call. The request can be filled in until the next stretch is entered.
    void system_call(std::uint32_t number);
    KernelRequest& request() { return request_; }
    /// The task ended, by `signal` if there is one.
    void end(std::optional<int> signal);
    /// The task was stopped from outside.
    void cut();

    std::uint64_t instructions() const { return retired_; }
    /// The task wanted to go on past the limit. Everything since has been ignored.
    bool reached_limit() const { return reached_limit_; }
    /// The flow went where no instruction sent it.
    bool saw_signal_handler() const { return saw_signal_handler_; }
    /// The task died by a jump through a register, whose value QEMU does not tell.
    bool lost_last_target() const { return lost_last_target_; }

private:
    void leave_for(Address next);
    void leave_by_branch(Address next);
    void die_of(std::optional<int> signal);
    Address retire_all_but_last_started();
    bool retire(std::uint32_t count);
    void retire_with_branch(Address next, bool taken);
    void close_block();
    void enter_handler(TrapKind kind, Address return_address);
    void write_trap(const Trap& trap, const KernelRequest& request);

    RecordingWriter& writer_;
    std::uint64_t limit_;
    std::uint64_t retired_ = 0;
    Stretch running_;
    bool is_running_ = false;
    std::uint32_t not_started_ = 0;
    Block open_;  ///< What has retired since the last waypoint.
    std::optional<Trap> open_call_;
    KernelRequest request_;
    bool reached_limit_ = false;
    bool saw_signal_handler_ = false;
    bool lost_last_target_ = false;
};

}  // namespace tracefab
