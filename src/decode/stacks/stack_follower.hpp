#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "decode/stacks/traced_stack.hpp"

namespace tracefab::decode {

/// Follows the stacks of all tasks from CPU to CPU, and counts each instruction in its stack. A task's events must
/// come in the order in which they happened.
class StackFollower {
public:
    /// What a CPU runs from here on. No pointer is null.
    struct Program {
        CpuId cpu{};
        const Isa* isa = nullptr;
        const AddressSpace* user = nullptr;
        const AddressSpace* kernel = nullptr;
        StackTree::Name task_name{};  ///< Zero if the file does not tell.

        bool operator==(const Program&) const = default;
    };
    /// A CPU's trace stops and starts again.
    struct Break {
        CpuId cpu{};
        /// Instructions may be missing whatever the cause. None stands for code that no image holds.
        std::optional<Discontinuity> cause;
    };

    explicit StackFollower(StackTree& tree) : tree_(tree), names_(tree) {}

    /// In the order of their making, and before the parent's trace.
    void expect_child(TaskId parent, TaskId child, bool is_thread);

    void take(const Program& program);
    void take(const Break& stop);
    void take(const InstructionRange& range);
    void take(const Exception& exception);

private:
    struct Child {
        TaskId id{};
        bool is_thread = false;
    };
    struct Task {
        TracedStack user;
        TracedStack kernel;
        CpuId cpu{};               ///< Its latest.
        std::uint64_t buffer = 0;  ///< That of its latest user instruction.
        StackTree::Node name{};    ///< As of its latest user instruction, since an exec renames it in the kernel.
        std::deque<Child> unborn;

        TracedStack& stack_at(Address address) { return is_kernel_address(address) ? kernel : user; }
    };
    struct Cpu {
        Program program;
        Where where;
        Task* task = nullptr;          ///< Its latest, which `where` names.
        TracedStack* stack = nullptr;  ///< Of that task, and null after a break.
        StackTree::Node task_name{};   ///< Zero until it is asked for.
        std::uint64_t buffer = 0;      ///< No other CPU's has the same number.
        bool has_just_trapped = false;
        bool has_lost_trace = false;
    };

    Task& task_at(Where where);
    StackTree::Node task_name(Cpu& cpu);
    TaskCode code_at(const Cpu& cpu, Address address);
    /// Makes `address` the CPU's next instruction.
    void arrive(Cpu& cpu, Where where, Address address);
    static void resume_user(const Cpu& cpu, Task& task, Address address, const TaskCode& code);
    static void resume_kernel(const Cpu& cpu, Task& task, Address address, const TaskCode& code);
    void trap(Cpu& cpu, Where where, const Trap& trap);
    void fork(Task& parent, const Trap& trap, const TaskCode& code);

    StackTree& tree_;
    FunctionLabels names_;
    std::uint64_t buffers_ = 0;
    std::map<CpuId, Cpu> cpus_;
    /// Each CPU has an unknown task of its own. The others are filed under CPU 0.
    std::map<std::pair<TaskId, CpuId>, Task> tasks_;
};

}  // namespace tracefab::decode
