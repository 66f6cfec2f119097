#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "files/recording/writer.hpp"
#include "tracefab/formats/isa/isa.hpp"
#include "workload/capture/known_blocks.hpp"
#include "workload/capture/stretch.hpp"

namespace tracefab {

/// Turns the stretches that one task enters into blocks and traps. QEMU says only where each stretch begins, so how
/// one ended is worked out from where the next begins.
class FlowRecorder {
public:
    /// All tasks take the instructions that they retire from one `allowance`. `start` is where this one will begin.
    FlowRecorder(const Isa& isa, TaskWriter& writer, std::uint64_t& allowance, Address start = {})
        : isa_(isa), writer_(writer), allowance_(allowance), running_{.start = start} {}

    void enter(const Stretch& stretch);
    /// Enters the stretches with these IDs in turn, up to the limit or an ID that has none. Returns how many.
    std::size_t enter_each(std::span<const std::uint32_t> ids, std::span<const Stretch> stretches);
    /// An ID that enter_each() has had now stands for another stretch.
    void forget_ids() { known_.forget_all(); }
    /// Adds the milestones and mappings to the trap that leads to the stretch, which is an interrupt if there is no
    /// other.
    void enter_after(const Stretch& stretch, KernelRequest needs);
    /// So many instructions of the running stretch never started.
    void stop_early(std::uint32_t not_started);
    /// The running stretch ended in a system call. The request can be filled in until the next stretch is entered.
    void system_call(std::uint32_t number);
    KernelRequest& request() { return request_; }
    /// The task ended, by `signal` if there is one, once the milestones were past.
    void end(std::optional<int> signal, std::vector<Milestone> awaits);
    /// The task was stopped from outside.
    void cut();

    std::uint64_t instructions() const { return retired_; }
    /// How many traps the task has entered.
    std::uint64_t traps() const { return traps_written_ + (in_system_call() ? 1 : 0); }
    /// It has run nothing since the latest.
    bool in_system_call() const { return open_call_.has_value(); }
    Address after_system_call() const { return running_.end(); }
    /// The running stretch, if its last instruction has begun and is of no kind that every core knows to end one.
    const Stretch* stretch_in_doubt() const {
        const Instruction& last = running_.last;
        const bool is_explained = (last.branch != BranchKind::None && last.level == 0) || last.system_call;
        return is_running_ && running_.count != 0 && not_started_ == 0 && !is_explained ? &running_ : nullptr;
    }
    /// The task wanted to go on past the limit. Everything since has been ignored.
    bool reached_limit() const { return reached_limit_; }
    /// The flow went where no instruction sent it.
    bool saw_signal_handler() const { return saw_signal_handler_; }
    /// The task died by a jump through a register, whose value QEMU does not tell.
    bool lost_last_target() const { return lost_last_target_; }

private:
    /// From the running stretch, whose ID is `left`.
    void enter_and_learn(std::uint32_t left, std::uint32_t id, const Stretch& stretch);
    /// Enters stretches for as long as the blocks that they end are known, and keeps `running` up to date.
    std::size_t enter_known(std::uint32_t& running, std::span<const std::uint32_t> ids);
    void leave_system_call(Address next);
    void leave_for(const Stretch& entered);
    void leave_by_branch(Address next);
    void die_of(std::optional<int> signal);
    Address retire_all_but_last_started();
    bool retire(std::uint32_t count);
    void extend_block(std::uint32_t count);
    void retire_with_branch(Address next, bool taken);
    void close_block();
    void enter_handler(TrapKind kind, Address return_address);
    void write_trap(const Trap& trap, KernelRequest request);

    const Isa& isa_;
    TaskWriter& writer_;
    std::uint64_t& allowance_;
    std::uint64_t traps_written_ = 0;
    std::uint64_t retired_ = 0;
    Stretch running_;
    bool is_running_ = false;
    std::uint32_t not_started_ = 0;
    Block open_;  ///< What has retired since the last waypoint.
    KnownBlocks known_;
    std::uint32_t known_renumberings_ = 0;
    PathTable::Number latest_number_ = 0;  ///< Of the latest block that ended in a branch.
    std::uint32_t latest_count_ = 0;       ///< Its instructions.
    std::optional<Trap> open_call_;
    KernelRequest request_;
    std::optional<KernelRequest> needs_;  ///< For the next trap.
    Address first_past_limit_{};
    bool reached_limit_ = false;
    bool saw_signal_handler_ = false;
    bool lost_last_target_ = false;
};

}  // namespace tracefab
