#include "workload/generate/generate.hpp"

#include <algorithm>
#include <deque>
#include <fstream>
#include <string>

#include "config/json_syntax.hpp"
#include "files/recording/writer.hpp"
#include "host/folders.hpp"
#include "text/names.hpp"
#include "workload/capture/final_recording.hpp"
#include "workload/generate/code_walker.hpp"
#include "workload/generate/dice.hpp"
#include "workload/generate/program_code.hpp"
#include "workload/generate/script_bounds.hpp"

namespace tracefab::workload {
namespace {

/// Writes one task after another, each whole, in the order in which they were started.
class Generator {
public:
    Generator(const Script& script, RecordingWriter& writer, std::uint64_t max_instructions, std::uint32_t seed)
        : script_(script),
          programs_(write_programs(script)),
          writer_(writer),
          room_(max_instructions),
          seed_(seed),
          walker_(programs_.front(), script.programs.front().base) {}

    void run() {
        const Program& main = script_.programs.front();
        task_ = {.id = TaskId{next_id_++},
                 .isa = script_.isa,
                 .name = main.name,
                 .initial_mappings = {programs_.front().image}};
        writer_.begin_task(task_);
        run_task(main.steps);
        for (; !unborn_.empty(); unborn_.pop_front()) {
            const Unborn& child = unborn_.front();
            task_ = child.task;
            walker_ = child.walker;
            writer_.begin_task(task_);
            jump_unless(false);
            run_task(*child.steps);
        }
        writer_.finish(cut_);
    }

private:
    struct Unborn {
        RecordedTask task;
        CodeWalker walker;  ///< Just after its parent's system call.
        const Steps* steps;
    };
    struct Child {
        TaskId id;
        bool thread;
    };
    /// Of a step with its own IPC. Each block ends on the first cycle by which that many instructions are due.
    struct Pace {
        std::uint64_t thousandths;
        std::uint64_t ahead = 0;  ///< Thousandths of an instruction that the last cycle had room for.

        EventRun::Cycles cycles_for(std::uint64_t instructions) {
            const std::uint64_t work = instructions * 1000;
            const std::uint64_t cycles = divide_up(work - std::min(work, ahead), thousandths);
            ahead += cycles * thousandths - work;
            return static_cast<EventRun::Cycles>(cycles);
        }
    };

    void run_task(const Steps& steps) {
        children_.clear();
        dice_ = Dice(seed_ << 32U | raw(task_.id));
        for (const Steps* next = &steps; next != nullptr;) {
            run_steps(*next);
            const Exec* exec = next->empty() ? nullptr : std::get_if<Exec>(&next->back().action);
            next = exec == nullptr ? nullptr : &script_.programs[exec->program].steps;
        }
        if (!cut_ && retire(walker_.step())) {
            trap({.system_call = exit_system_call(task_.thread_of != TaskId{}),
                  .exits = true,
                  .awaits = join_threads()});
        }
    }

    void run_steps(const Steps& steps) {
        for (const Step& step : steps) {
            if (cut_) {
                return;
            }
            if (const auto* compute = std::get_if<Compute>(&step.action)) {
                run_compute(*compute);
            } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
                for (std::uint64_t left = repeat->count; left > 0 && !cut_; --left) {
                    run_steps(repeat->steps);
                    jump_unless(left == 1);
                }
            } else if (retire(walker_.step())) {
                run_system_call(step);
            }
        }
    }

    void run_compute(const Compute& compute) {
        // The task's own dice make each task, and each turn of a repeat, take another path.
        Dice choices(Dice(compute.seed).roll() ^ dice_.roll());
        std::uint64_t rounds = loop_rounds(compute.shape);
        retire(walker_.step());
        if (compute.ipc) {
            pace_ = Pace{compute.ipc->count()};
        }
        for (std::uint64_t left = compute.shape.instructions; left > 0 && !cut_;) {
            const Block block = walker_.step(walker_.stop().closes_loop ? --rounds == 0 : choices.below(2) == 0);
            left -= block.count;
            retire(block);
        }
        pace_.reset();
    }

    void run_system_call(const Step& step) {
        KernelRequest request{.system_call = system_call_of(step)};
        if (const auto* print = std::get_if<Print>(&step.action)) {
            request.printed = print->bytes;
        } else if (const auto* write = std::get_if<StmWrite>(&step.action)) {
            request.stm_write = std::make_shared<const StmWrite>(*write);
        } else if (const auto* sleep = std::get_if<Sleep>(&step.action)) {
            request.sleep = sleep->length;
        } else if (const auto* pin = std::get_if<Pin>(&step.action)) {
            request.affinity = pin->cpus;
        } else if (const auto* wait = std::get_if<Wait>(&step.action)) {
            request.awaits = wait_for(wait->count);
        } else if (const auto* start = std::get_if<Start>(&step.action)) {
            request.starts = start_child(*start);
            trap(request);
            jump_unless(true);
            return;
        } else {
            run_exec(std::get<Exec>(step.action), request);
            return;
        }
        trap(request);
    }

    void run_exec(const Exec& exec, KernelRequest& request) {
        const Code& code = programs_[exec.program];
        task_.name = script_.programs[exec.program].name;
        request.awaits = join_threads();
        request.exec = task_.name;
        request.mappings = {code.image};
        trap(request);
        walker_ = CodeWalker(code, code.image.start);
    }

    TaskId start_child(const Start& start) {
        RecordedTask child{.id = TaskId{next_id_++}, .parent = task_.id, .isa = task_.isa, .name = task_.name};
        if (start.thread) {
            child.thread_of = task_.thread_of == TaskId{} ? task_.id : task_.thread_of;
        }
        unborn_.push_back({child, walker_, &start.steps});
        children_.push_back({child.id, start.thread});
        return child.id;
    }

    std::vector<Milestone> wait_for(std::uint64_t count) {
        const std::uint64_t wanted = count == Wait::all ? std::max<std::size_t>(children_.size(), 1) : count;
        std::vector<Milestone> exits;
        for (; exits.size() < wanted && !children_.empty(); children_.pop_front()) {
            exits.push_back({children_.front().id, Milestone::exit});
        }
        if (exits.size() < wanted) {
            exits.push_back({TaskId{0}});
        }
        return exits;
    }

    /// An exit or an exec takes away the code that the task's threads run in, so it waits for them.
    std::vector<Milestone> join_threads() {
        std::vector<Milestone> exits;
        for (const Child& child : children_) {
            if (child.thread) {
                exits.push_back({child.id, Milestone::exit});
            }
        }
        std::erase_if(children_, [](const Child& child) { return child.thread; });
        return exits;
    }

    /// A conditional branch, and the jump that it skips if it is taken.
    void jump_unless(bool taken) {
        if (!cut_ && retire(walker_.step(taken)) && !taken) {
            retire(walker_.step());
        }
    }

    void trap(const KernelRequest& request) { writer_.add(walker_.trap(TrapKind::SystemCall), request); }

    void write(const Block& block) { pace_ ? writer_.add(block, pace_->cycles_for(block.count)) : writer_.add(block); }

    /// False if the limit cuts the block.
    bool retire(Block block) {
        if (block.count <= room_) {
            write(block);
            room_ -= block.count;
            return true;
        }
        if (room_ > 0) {
            write(block.split_front(static_cast<std::uint32_t>(room_)));
        }
        room_ = 0;
        cut_ = true;
        return false;
    }

    const Script& script_;
    const std::vector<Code> programs_;
    RecordingWriter& writer_;
    std::uint64_t room_;  ///< Instructions that the recording may still take.
    std::uint64_t seed_;
    bool cut_ = false;
    std::uint32_t next_id_ = raw(first_task_id);
    std::deque<Unborn> unborn_;

    // The task being written.
    RecordedTask task_;
    CodeWalker walker_;
    Dice dice_{0};
    std::optional<Pace> pace_;
    std::deque<Child> children_;  ///< Not yet waited for, oldest first.
};

}  // namespace
}  // namespace tracefab::workload

namespace tracefab {

bool is_workload_script(const std::filesystem::path& path) {
    std::string start(kibibyte, ' ');
    if (is_file(path)) {  // Reading would use up a pipe.
        std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
    }
    return !start.starts_with(recording::first_magic) &&
           (starts_like_json_object(start) || lower_case(path.extension().string()) == ".json");
}

void generate_recording(const std::filesystem::path& script, const std::filesystem::path& output,
                        std::optional<std::uint64_t> max_instructions, const Isa* default_isa, std::uint32_t seed,
                        Thousandths ipc_of_bound) {
    const workload::Script read =
        workload::read_script(script, default_isa != nullptr ? *default_isa : *known_isas().front());
    const std::optional<Thousandths> own_ipc = read.highest_ipc();
    if (max_instructions && own_ipc > ipc_of_bound) {
        const WideUnsigned scaled = WideUnsigned{*max_instructions} * own_ipc->count() / ipc_of_bound.count() + 1;
        max_instructions = static_cast<std::uint64_t>(std::min<WideUnsigned>(scaled, UINT64_MAX));
    }
    workload::check_bounds(read, max_instructions);
    RecordingWriter writer(output, {.has_messages = read.has_messages(), .has_times = own_ipc.has_value()});
    workload::Generator(read, writer, max_instructions.value_or(UINT64_MAX), seed).run();
}

}  // namespace tracefab
