#include "workload/generate/program_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "qemu/capture/linux_calls.hpp"

namespace tracefab::workload {
namespace {

class ProgramWriter {
public:
    /// `room`: the bytes of code that the script may still have.
    ProgramWriter(const Isa& isa, const Program& program, std::uint64_t room)
        : program_(program), code_(isa, program.base), room_(room) {}

    Code write() {
        const Label entry = code_.function("main");
        write_task(program_.steps, false);
        for (std::size_t children = 0; !unwritten_.empty(); unwritten_.pop_front()) {
            const auto [step, label] = unwritten_.front();
            if (const auto* start = std::get_if<Start>(&step->action)) {
                code_.function(fmt::format("main.{}{}", start->thread ? "thread" : "fork", ++children));
                code_.place(label);
                write_task(start->steps, start->thread);
            } else {
                write_compute_function(code_, std::get<Compute>(step->action).shape, label);
            }
            if (code_.size() > room_) {
                throw step->place.error(fmt::format(
                    "with this step the script has more than {} MiB of code; give more computes the same length and "
                    "options, so that they share theirs",
                    most_code_bytes / mebibyte));
            }
        }
        return code_.finish("/workload/" + program_.name, entry);
    }

private:
    void write_task(const Steps& steps, bool thread) {
        write_steps(steps);
        code_.system_call(exit_system_call(thread));
    }

    void write_steps(const Steps& steps) {
        for (const Step& step : steps) {
            if (const auto* compute = std::get_if<Compute>(&step.action)) {
                const auto [function, is_new] = functions_.try_emplace(compute->shape.key());
                if (is_new) {
                    function->second = later(step);
                }
                code_.plain(1);
                code_.branch(Operation::Call, function->second);
            } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
                const Label top = code_.label_here();
                write_steps(repeat->steps);
                write_jump_unless_taken(top);
            } else {
                code_.system_call(system_call_of(step));
                if (std::holds_alternative<Start>(step.action)) {
                    write_jump_unless_taken(later(step));
                }
            }
        }
    }

    /// A conditional branch over a jump, which reaches further than the branch would.
    void write_jump_unless_taken(Label target) {
        const Label onward = code_.new_label();
        code_.branch(Operation::Conditional, onward);
        code_.branch(Operation::Jump, target);
        code_.place(onward);
    }

    /// The start of the step's own function, which follows the one being written.
    Label later(const Step& step) { return unwritten_.emplace_back(&step, code_.new_label()).second; }

    const Program& program_;
    CodeBuilder code_;
    std::uint64_t room_;
    std::deque<std::pair<const Step*, Label>> unwritten_;
    std::map<decltype(ComputeShape().key()), Label> functions_;
};

}  // namespace

std::uint32_t system_call_of(const Step& step) {
    if (std::holds_alternative<Print>(step.action) || std::holds_alternative<StmWrite>(step.action)) {
        return raw(qemu::Call::Write);
    }
    if (std::holds_alternative<Sleep>(step.action)) {
        return raw(qemu::Call::Nanosleep);
    }
    if (std::holds_alternative<Pin>(step.action)) {
        return raw(qemu::Call::SchedSetaffinity);
    }
    if (std::holds_alternative<Wait>(step.action)) {
        return raw(qemu::Call::Wait4);
    }
    return raw(std::holds_alternative<Exec>(step.action) ? qemu::Call::Execve : qemu::Call::Clone);
}

std::uint32_t exit_system_call(bool thread) {
    return raw(thread ? qemu::Call::Exit : qemu::Call::ExitGroup);
}

std::vector<Code> write_programs(const Script& script) {
    std::vector<Code> programs;
    std::uint64_t room = most_code_bytes;
    for (const Program& program : script.programs) {
        programs.push_back(ProgramWriter(*script.isa, program, room).write());
        room -= std::min(room, programs.back().image.size);
    }
    return programs;
}

}  // namespace tracefab::workload
