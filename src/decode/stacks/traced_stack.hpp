#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "decode/stacks/function_labels.hpp"
#include "decode/trace_visitor.hpp"
#include "workload/stacks/call_stack.hpp"

namespace tracefab::decode {

/// One task's user or kernel stack, as far as trace shows it. Trace gives a branch's target only with what follows, and
/// stops and starts without saying whether anything ran in between.
class TracedStack {
public:
    /// Beyond these, a stack shows only its innermost frame, so that deep recursion cannot make the output quadratic.
    static constexpr std::size_t most_frames = 1024;

    enum class Start : std::uint8_t { Outermost, MidRun };

    TracedStack(StackTree& tree, FunctionLabels& names) : tree_(&tree), names_(&names) {}

    // Each of these four leads to the next instruction.
    void begin(Start start, Address address, const TaskCode& code);
    /// The trace has not stopped since the last instruction or trap.
    void flow_to(Address address, const TaskCode& code);
    /// It has. False if the task cannot simply have gone on there.
    bool resume_at(Address address, const TaskCode& code);
    /// For when it cannot. False if it was in no state to take a signal.
    bool enter_handler(Address address, const TaskCode& code);

    /// Counts the range, which must start at the next instruction, beneath `root`.
    void run(const InstructionRange& range, StackTree::Node root, const TaskCode& code);
    /// Its return address must be that of the next instruction.
    void trap(const Trap& trap, const TaskCode& code);
    /// For a trap whose return address the trace does not give.
    void trap_somewhere() { has_trapped_ = true; }
    void end() { *this = TracedStack(*tree_, *names_); }
    /// Instructions are missing, so the frames can no longer be trusted.
    void lose();

    bool has_begun() const { return !levels_.empty(); }
    bool is_broken() const { return is_broken_; }
    bool has_trapped() const { return has_trapped_; }
    bool has_trapped_at(Address address) const { return has_trapped_ && address == trap_address_; }
    bool is_in_handler() const { return !calls_.frames().empty() && calls_.frames().back().is_interrupted; }
    /// The whole stack, beneath `root`.
    StackTree::Node node(StackTree::Node root);

private:
    /// A function that is running. There is one more of these than of return addresses.
    struct Level {
        std::uint64_t serial = 0;  ///< Of the frame that it will return through.
        FunctionLabels::Label label;
        StackTree::Node node{};
    };

    void take_branch(Block block, Address target, const TaskCode& code);
    bool resume_branch(const Block& block, Address address, const TaskCode& code);
    bool may_have_trapped(const TaskCode& code) const;
    void stand_at(Address address, const TaskCode& code);
    void name_innermost(const FunctionLabels::Label& label);

    StackTree* tree_;
    FunctionLabels* names_;
    CallStack calls_;
    std::optional<Block> open_;  ///< Has run, but where it leads has yet to show.
    bool has_trapped_ = false;
    Address trap_address_{};
    bool is_broken_ = false;
    std::vector<Level> levels_;
    StackTree::Node root_{};
    std::size_t placed_ = 0;  ///< The levels whose nodes are up to date.
};

}  // namespace tracefab::decode
