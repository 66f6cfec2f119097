#pragma once

#include <cstdint>
#include <optional>

#include "workload/import/cycle_spreader.hpp"
#include "workload/import/task_chain.hpp"

namespace tracefab::imports {

/// Turns the instructions that one CPU retired into blocks and traps. A break in the flow that nothing explains is an
/// interrupt.
class Flow {
public:
    Flow(Tasks& tasks, CpuId cpu) : chain_(tasks, cpu) {}

    /// Whose the next instructions are.
    void enter(const SourceTask& task);
    /// False if there is no code at that address, which is a gap.
    bool retire(CodeTable& code, Address address) {
        const CodeTable::Entry& entry = code.at(address);
        if (address != goes_on_at_ || entry.size != Block::full_size || entry.is_system_call) {
            return retire_with_care(code, address, entry);
        }
        append(address, entry);
        return true;
    }
    /// The same for instructions at consecutive addresses.
    void retire(CodeTable& code, Address start, std::uint32_t count);
    /// Whether the latest instruction, if it is a conditional branch, was taken. It counts where the next cannot tell.
    void note_taken(bool taken) { was_taken_ = taken; }
    /// The cycles from the last count to the latest instruction; none if they are unknown.
    void count_cycles(std::optional<std::uint64_t> cycles) {
        if (cycles && open_.count != 0) {
            cycles_ = cycles_.value_or(0) + *cycles;
        } else {
            count_between_blocks(cycles);
        }
    }
    /// `return_address` is the first instruction that did not retire, if that is known.
    void take_exception(TrapKind kind, std::optional<Address> return_address);
    /// The next instruction need not follow from the last.
    void interrupt();
    /// The same, where instructions are known to be missing.
    void lose_instructions();
    void finish(Cycle lead);

    std::uint64_t instructions() const { return instructions_ + open_.count; }
    std::uint64_t gaps() const { return gaps_; }
    /// The breaks in the flow that it has taken for interrupts.
    std::uint64_t unexplained() const { return unexplained_; }

private:
    /// No instruction lies at an odd address.
    static constexpr Address nowhere{1};

    Address end_of_latest() const { return last_address_ + last_->size; }
    void append(Address address, const CodeTable::Entry& entry) {
        ++open_.count;
        last_ = &entry;
        last_address_ = address;
        goes_on_at_ = entry.branch == BranchKind::None && !entry.is_system_call ? address + entry.size : nowhere;
    }
    bool retire_with_care(CodeTable& code, Address address, const CodeTable::Entry& entry);
    void begin_block(CodeTable& code, Address address);
    /// `next` is where execution was seen to go on. An indirect branch has no other target.
    void end_block(std::optional<Address> next);
    /// Ends the block, and owes an exception if that does not lead to the address.
    void go_on_at(CodeTable& code, Address address);
    void owe_exception(TrapKind kind);
    void switch_task(const Isa& isa);
    void count_between_blocks(std::optional<std::uint64_t> cycles);

    TaskChain chain_;
    CycleSpreader out_;
    SourceTask task_;
    std::optional<SourceTask> running_;  ///< It lags behind `task_` until that has an instruction.
    bool must_switch_ = true;
    const CodeTable* code_ = nullptr;  ///< Of the running task's last block.

    Block open_;
    const CodeTable::Entry* last_ = nullptr;
    Address last_address_{};
    Address goes_on_at_ = nowhere;  ///< An instruction here belongs to the open block.
    bool was_taken_ = false;
    std::optional<std::uint64_t> cycles_;
    bool starts_count_ = true;  ///< A tracer counts from the end of the first block that it traces.

    Address pc_{};               ///< Where the last block led.
    std::optional<Trap> owed_;   ///< It waits for the next instruction, which may be its handler.
    bool knows_handler_ = true;  ///< That instruction is.
    bool is_in_gap_ = false;

    std::uint64_t instructions_ = 0;
    std::uint64_t gaps_ = 0;
    std::uint64_t unexplained_ = 0;
};

}  // namespace tracefab::imports
