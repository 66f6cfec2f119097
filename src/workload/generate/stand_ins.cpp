// The kernel and the perf tool as a trace shows them. The names are familiar; the code only has a likely shape.
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "files/perf/symfs.hpp"
#include "qemu/capture/linux_calls.hpp"
#include "workload/generate/code_walker.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab {
namespace {

/// Far from where programs, libraries and stacks are put, yet inside a 39-bit address space.
constexpr Address tool_start{0x20'0000'0000};

/// Some arithmetic, of which a conditional branch may skip a part.
void write_work(CodeBuilder& code, std::uint64_t length) {
    const Label join = code.new_label();
    code.plain(length / 2);
    code.branch(Operation::Conditional, join);
    code.plain(2);
    code.place(join);
    code.plain(length - length / 2);
}

/// A function without its last instruction.
Label write_opening(CodeBuilder& code, std::string_view name, std::uint64_t length,
                    std::initializer_list<Label> callees = {}) {
    const Label start = code.function(std::string(name));
    write_work(code, length);
    for (const Label callee : callees) {
        code.branch(Operation::Call, callee);
        code.plain(2);
    }
    return start;
}

Label write_callee(CodeBuilder& code, std::string_view name, std::uint64_t length,
                   std::initializer_list<Label> callees = {}) {
    const Label start = write_opening(code, name, length, callees);
    code.add(Operation::Return);
    return start;
}

/// A function that calls through a pointer.
Label write_pointer_caller(CodeBuilder& code, std::string_view name, Label callee) {
    const Label start = write_opening(code, name, 5);
    code.branch(Operation::IndirectCall, callee);
    code.plain(2);
    code.add(Operation::Return);
    return start;
}

/// The places where routines meet.
struct KernelLabels {
    Label dispatcher{};
    Label user_trap{};
    Label user_interrupt{};
    Label kernel_interrupt{};
    Label schedule{};
    Label switched{};
    Label idle{};
    Label wait{};
    Label user_return{};
};

/// Where causes share a vector, it picks the handler from a table.
void write_vectors(CodeBuilder& code, const KernelLabels& labels) {
    const KernelLayout& layout = code.isa().kernel;
    const std::multimap<Address, Label> handlers{{layout.user_trap.vector, labels.user_trap},
                                                 {layout.user_interrupt.vector, labels.user_interrupt},
                                                 {layout.kernel_interrupt.vector, labels.kernel_interrupt}};
    code.skip_to(layout.vector_table);
    code.function(std::string(layout.vector_table_name));
    for (auto entry = handlers.begin(); entry != handlers.end(); entry = handlers.upper_bound(entry->first)) {
        const auto [vector, handler] = *entry;
        code.skip_to(vector);
        code.plain(4);
        code.branch(handlers.count(vector) == 1 ? Operation::Jump : Operation::IndirectJump, handler);
    }
}

void write_entries(CodeBuilder& code, KernelLabels& labels) {
    const KernelLayout& layout = code.isa().kernel;
    const Label system_call =
        write_pointer_caller(code, layout.system_call_dispatch, write_callee(code, "sys_call", 12));
    const Label handler = write_callee(code, "handle_irq_event", 10);
    const Label interrupt = write_pointer_caller(code, layout.interrupt_controller, handler);

    labels.user_trap = write_opening(code, layout.user_trap.handler, 8, {system_call});
    code.branch(Operation::Jump, labels.dispatcher);
    labels.user_interrupt = write_opening(code, layout.user_interrupt.handler, 8, {interrupt});
    code.branch(Operation::Jump, labels.dispatcher);
    labels.kernel_interrupt = write_opening(code, layout.kernel_interrupt.handler, 6, {interrupt});
    code.add(Operation::TrapReturn);
}

void write_scheduler(CodeBuilder& code, KernelLabels& labels) {
    const Label pick = write_callee(code, "pick_next_task", 12);
    const Label finish = write_callee(code, "finish_task_switch", 10);
    const Label switch_to = write_opening(code, "__switch_to", 6);
    code.add(Operation::WriteContextId);
    code.add(Operation::Barrier);
    labels.switched = code.label_here();
    code.plain(12);
    code.add(Operation::Return);
    labels.schedule = write_opening(code, "schedule", 8, {pick, switch_to, finish});
    code.branch(Operation::Jump, labels.dispatcher);
}

void write_idle_loop(CodeBuilder& code, KernelLabels& labels) {
    labels.wait = code.function(std::string(code.isa().kernel.idle));
    code.add(Operation::WaitForInterrupt);
    code.add(Operation::Return);
    const Label enter = write_callee(code, "tick_nohz_idle_enter", 8);
    const Label leave = write_callee(code, "tick_nohz_idle_exit", 8);
    labels.idle = write_opening(code, "do_idle", 6, {enter, labels.wait, leave});
    code.branch(Operation::Jump, labels.dispatcher);
}

/// Cuts one walk through the code into routines.
class RoutineWalk {
public:
    RoutineWalk(const Code& code, Address start) : walker_(code, start) {}

    RoutineWalk& from(Address address) {
        walker_.move_to(address);
        return *this;
    }
    /// The next block, whose branch may go anywhere.
    RoutineWalk& leap_to(Address target) {
        events_.emplace_back(walker_.step_to(target));
        return *this;
    }
    RoutineWalk& until(Address address) {
        while (walker_.position() != address) {
            step();
        }
        return *this;
    }
    RoutineWalk& through_trap_return(Address target) {
        while (walker_.stop().block.branch != BranchKind::TrapReturn) {
            step();
        }
        return leap_to(target);
    }
    RoutineWalk& through_trap(TrapKind kind) {
        for (BranchKind last = step().branch; last != BranchKind::None && last != BranchKind::Wait;) {
            last = step().branch;
        }
        events_.emplace_back(walker_.trap(kind));
        return *this;
    }
    Address position() const { return walker_.position(); }
    Routine take() { return std::exchange(events_, {}); }

private:
    Block step() {
        const bool choice = walker_.stop().block.branch == BranchKind::Conditional && ++conditionals_ % 3 != 0;
        return std::get<Block>(events_.emplace_back(walker_.step(choice)));
    }

    CodeWalker walker_;
    Routine events_;
    unsigned conditionals_ = 0;
};

}  // namespace

StandInKernel make_stand_in_kernel(const Isa& isa) {
    const KernelLayout& layout = isa.kernel;
    CodeBuilder builder(isa, layout.text);
    builder.mark("_text");
    builder.skip_to(layout.code);
    builder.mark("_stext");
    builder.plain(1);  // Tools keep one name for an address, and `_stext` should hide no function.

    KernelLabels labels{.dispatcher = builder.function("kernel_dispatch")};
    builder.plain(2);
    builder.add(Operation::IndirectJump);
    write_entries(builder, labels);
    write_vectors(builder, labels);
    write_scheduler(builder, labels);
    write_idle_loop(builder, labels);
    labels.user_return = write_opening(builder, layout.user_return, 18);
    builder.add(Operation::TrapReturn);
    builder.mark("_etext");
    const Code code = builder.finish(kernel_image_path, labels.dispatcher);

    StandInKernel kernel{.image = code.image,
                         .trap_vector = layout.user_trap.vector,
                         .interrupt_vector = layout.user_interrupt.vector,
                         .idle_interrupt_vector = layout.kernel_interrupt.vector};
    const Address dispatcher = code.address_of(labels.dispatcher);
    RoutineWalk walk(code, kernel.trap_vector);
    kernel.trap_entry = walk.leap_to(code.address_of(labels.user_trap)).until(dispatcher).take();
    kernel.interrupt_entry =
        walk.from(kernel.interrupt_vector).leap_to(code.address_of(labels.user_interrupt)).until(dispatcher).take();
    kernel.switch_out = walk.leap_to(code.address_of(labels.schedule)).until(code.address_of(labels.switched)).take();
    kernel.switch_in = walk.until(dispatcher).take();
    kernel.idle_entry = walk.leap_to(code.address_of(labels.idle)).until(code.address_of(labels.wait)).take();
    kernel.idle_wait = walk.through_trap(TrapKind::Interrupt).take();
    const Address woken = walk.position();
    walk.from(kernel.idle_interrupt_vector).leap_to(code.address_of(labels.kernel_interrupt));
    kernel.idle_exit = walk.through_trap_return(woken).until(dispatcher).take();
    kernel.user_return = walk.leap_to(code.address_of(labels.user_return)).through_trap_return({}).take();
    return kernel;
}

StandInTool make_stand_in_tool(const Isa& isa) {
    CodeBuilder builder(isa, tool_start);
    const Label copy = write_callee(builder, "memcpy", 40);
    const Label head = write_callee(builder, "auxtrace_mmap__read_head", 12);
    const Label push = write_callee(builder, "perf_mmap__push", 24, {copy, copy});
    const Label read = write_callee(builder, "auxtrace_mmap__read", 30, {head, copy});
    const Label ring = write_callee(builder, "record__mmap_read_evlist", 20, {push, read});
    const Label top = write_opening(builder, "cmd_record", 30, {ring, ring, ring, ring});
    builder.system_call(raw(qemu::Call::Write));
    const Label resume = builder.label_here();
    builder.branch(Operation::Jump, top);
    const Code code = builder.finish("/usr/bin/perf", resume);
    return {code.image, RoutineWalk(code, code.address_of(resume)).through_trap(TrapKind::SystemCall).take()};
}

}  // namespace tracefab
