#include "software/script/interpreter.hpp"

#include <fmt/core.h>

#include "machine/interrupts_off.hpp"
#include "software/bare/vectors.hpp"
#include "software/script/buffer_finder.hpp"
#include "software/script/sink_reader.hpp"
#include "text/names.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::script {
namespace {

// Work that costs the host more than a step counts as several, so that max_steps bounds its time, memory and disk.
constexpr std::uint64_t bytes_per_step = 64;
constexpr std::uint64_t steps_per_new_page = TraceMemory::page_size / bytes_per_step;
constexpr std::uint64_t steps_per_timeout = 1000;

/// Each note of activity brings on a series of looks for a hang, which would cost more than a very short run.
constexpr std::uint64_t instructions_per_activity = 1000;

/// A failure has been noted that ends this CPU's steps.
struct Abandoned : std::exception {};

}  // namespace

Interpreter::Interpreter(const CpuProgram& program, Shared shared)
    : program_(program),
      shared_(std::move(shared)),
      cpu_(shared_.machine.processor(program.cpu)),
      variables_(program.variables) {
    shared_.turns.join(cpu_.id());
    cpu_.before_access = [this] { spend(1); };
    cpu_.post([this](Processor& /*here*/) { run(); });
}

void Interpreter::run() {
    const auto fail = [this](const std::string& text) {
        shared_.turns.take(cpu_.id());
        shared_.notes.failures.add(finding(text));
    };
    try {
        run(program_.steps);
    } catch (const StepError& error) {
        fail(error.what());
    } catch (const BusError& error) {
        fail("bus error at " + shared_.map.name_of(shared_.map.locate({Expression(raw(error.address))}, {})));
    } catch (const Abandoned&) {
        // The failure is already in the notes.
    }
    shared_.turns.leave(cpu_.id());
}

void Interpreter::run(const Steps& steps) {
    for (const Step& step : steps) {
        current_ = &step;
        spend(1);
        std::visit([this](const auto& action) { perform(action); }, step.action);
        shared_.turns.take(cpu_.id());
    }
}

void Interpreter::note_ending() {
    if (shared_.turns.has_left(cpu_.id()) || current_ == nullptr) {
        return;
    }
    if (shared_.turns.ending() != bare::Ending::Finished) {
        shared_.notes.unfinished.add(finding());
    } else {
        shared_.notes.failures.add(
            finding(fmt::format("the wait for {} can never end: every other CPU has finished, or waits too",
                                in_quotes(std::get<AwaitSignal>(current_->action).name))));
    }
}

Finding Interpreter::finding(std::string text) const {
    return {.origin = current_->origin, .time = cpu_.now(), .cpu = cpu_.id(), .text = std::move(text)};
}

Finding Interpreter::finding(const Location& location, std::uint64_t actual, std::optional<Bits> wanted) const {
    Finding result = finding();
    result.target = shared_.map.name_of(location);
    result.actual = actual;
    if (wanted) {
        const std::uint64_t whole = ~0ULL >> (64 - 8 * location.bytes);
        result.expected = wanted->value;
        result.mask = wanted->mask != whole ? std::optional(wanted->mask) : std::nullopt;
    }
    return result;
}

Register Interpreter::register_at(const Location& location) const {
    const ComponentDescription& owner = *location.component;
    if (owner.base) {
        return {.offset = location.offset(), .bytes = location.bytes};
    }
    if (owner.cpu != cpu_.id()) {
        throw StepError(fmt::format("{} is a system register, which only CPU {} can reach",
                                    shared_.map.name_of(location), raw(*owner.cpu)));
    }
    const std::optional<Register> found = shared_.map.registers_of(owner).declaration_at(location.offset());
    if (!found) {
        throw StepError(fmt::format("bus error: {:#x} is neither a register nor memory", raw(location.address)));
    }
    return *found;
}

std::uint64_t Interpreter::load(const Location& location) {
    if (location.is_port) {
        return cpu_.read(location.address, location.bytes);
    }
    if (location.component == nullptr) {
        return shared_.machine.memory.read_word(location.address, location.bytes);
    }
    const std::uint64_t value = cpu_.read(*location.component, register_at(location));
    shared_.turns.take(cpu_.id());
    const bool is_in_dump = std::holds_alternative<DumpSink>(current_->action);
    if (!is_in_dump && value != tmc::no_data &&
        shared_.map.registers_of(*location.component).name_of(location.offset()) == tmc::rrd.name) {
        shared_.files.note_stray_word(*location.component, static_cast<std::uint32_t>(value));
    }
    return value;
}

void Interpreter::store(const Location& location, std::uint64_t value) {
    if (location.is_port) {
        cpu_.write(location.address, location.bytes, value);
        return;
    }
    if (location.component != nullptr) {
        cpu_.write(*location.component, register_at(location), value);
        return;
    }
    if (written_pages_.insert(raw(location.address) / TraceMemory::page_size).second) {
        spend(steps_per_new_page);
    }
    shared_.machine.memory.write_word(location.address, location.bytes, value);
}

void Interpreter::perform(const Write& step) {
    store(shared_.map.locate(step.target, variables_), step.value.evaluate(variables_, step.target.bytes));
}

void Interpreter::perform(const Modify& step) {
    const Location location = shared_.map.locate(step.target, variables_);
    const Bits bits = step.bits.evaluate(variables_, location.bytes);
    store(location, (load(location) & ~bits.mask) | bits.value);
}

void Interpreter::perform(const Read& step) {
    const Location location = shared_.map.locate(step.target, variables_);
    Finding read = finding(location, load(location));
    read.name = step.name;
    if (step.variable) {
        variables_[*step.variable] = *read.actual;
    }
    shared_.notes.reads.add(std::move(read));
}

void Interpreter::perform(const Expect& step) {
    const Location location = shared_.map.locate(step.target, variables_);
    const Bits bits = step.bits.evaluate(variables_, location.bytes);
    if (const std::uint64_t actual = load(location); (actual & bits.mask) != bits.value) {
        shared_.notes.failures.add(finding(location, actual, bits));
    }
}

void Interpreter::perform(const Poll& step) {
    const Location location = shared_.map.locate_register(step.target, variables_);
    const Bits bits = step.bits.evaluate(variables_, location.bytes);
    const RegisterFile& registers = shared_.map.registers_of(*location.component);
    const std::string& name =
        *poll_names_.insert(step.name.empty() ? registers.name_of(location.offset()) : step.name).first;
    if (shared_.machine.poller.wait_for(cpu_, *location.component,
                                        {.name = name,
                                         .offset = register_at(location).offset,
                                         .mask = static_cast<std::uint32_t>(bits.mask),
                                         .value = static_cast<std::uint32_t>(bits.value),
                                         .delay = step.every,
                                         .budget = step.budget})) {
        return;
    }
    Finding timeout = finding(location, cpu_.last_read(), bits);
    timeout.name = name;
    timeout.text = "the poll timed out";
    shared_.turns.take(cpu_.id());
    if (!step.carries_on) {
        shared_.notes.failures.add(timeout);
        throw Abandoned();
    }
    shared_.notes.timeouts.add(timeout);
    spend(steps_per_timeout);
}

void Interpreter::perform(const PowerSwitch& step) {
    // Between edges, as a schedule's switches are.
    perform(Delay{Time{1}});
    shared_.machine.power.perform(step);
}

void Interpreter::perform(const Delay& step) {
    if (step.length != Time{}) {
        cpu_.delay(step.length);
    }
}

void Interpreter::perform(const ExecuteBarrier& step) {
    if (step.barrier == Barrier::Data) {
        shared_.machine.poller.await_data_barrier(cpu_);
    } else {
        cpu_.execute(step.barrier);
    }
}

void Interpreter::perform(const Loop& step) {
    const std::uint64_t count = step.count ? step.count->evaluate(variables_) : ~0ULL;
    for (std::uint64_t done = 0; done < count; ++done) {
        spend(1);
        if (step.counter) {
            variables_[*step.counter] = done;
        }
        run(step.steps);
    }
}

void Interpreter::perform(const If& step) {
    bool holds = false;
    if (const auto* wanted = std::get_if<If::HasBits>(&step.condition)) {
        const Location location = shared_.map.locate(wanted->target, variables_);
        const Bits bits = wanted->bits.evaluate(variables_, location.bytes);
        holds = (load(location) & bits.mask) == bits.value;
    } else {
        holds = std::get<If::Compares>(step.condition).holds(variables_);
    }
    run(holds ? step.then : step.otherwise);
}

void Interpreter::perform(const Send& step) {
    const Address port = step.address(variables_);
    const std::uint64_t increment = step.increment.evaluate(variables_);
    std::uint64_t value = step.value.evaluate(variables_, step.bytes);
    Time due = cpu_.now();
    for (std::uint64_t left = step.count.evaluate(variables_); left != 0; --left) {
        perform(Delay{due - std::min(due, cpu_.now())});
        due = cpu_.now() + step.every;
        cpu_.write(port, step.bytes, std::exchange(value, value + increment));
    }
}

void Interpreter::perform(const WithInterruptsOff& step) {
    const InterruptsOff off(cpu_, shared_.machine.records, step.name);
    run(step.steps);
}

void Interpreter::perform(const Signal& step) {
    shared_.turns.signal(step.name);
}

void Interpreter::perform(const AwaitSignal& step) {
    shared_.turns.await_signal(cpu_.id(), step.name);
}

void Interpreter::perform(const Fill& step) {
    for (const Pattern& pattern : step.patterns(variables_, shared_.map)) {
        spend(divide_up(pattern.count * pattern.words.size() * pattern.bytes, bytes_per_step));
        Location next{pattern.address, pattern.bytes};
        for (std::uint64_t done = 0; done < pattern.count; ++done) {
            for (const std::uint64_t word : pattern.words) {
                store(next, word + done * pattern.step);
                next.address = next.address + pattern.bytes;
            }
        }
    }
}

void Interpreter::perform(const RunWorkload& step) {
    if (!task_) {
        ration_.emplace(task_.emplace(shared_.recording, 0, 0));
        cpu_.cpu().set_vectors(bare::vectors);
        shared_.files.note_task(task_->task_id());
        shared_.files.note_mappings(task_->initial_mappings());
    }
    for (ration_->allow(step.instructions.evaluate(variables_)); !task_has_ended_ && !ration_->is_used_up();) {
        if (cpu_.cpu().retired() >= activity_due_at_) {
            activity_due_at_ = cpu_.cpu().retired() + instructions_per_activity;
            shared_.machine.hangs.note_activity();
        }
        const bool has_trapped =
            shared_.turns.run(cpu_.id(), *ration_, {Privilege::User, task_->task_id()}) == Cpu::Stop::Trap;
        task_has_ended_ = has_trapped ? task_->request().exits : !ration_->is_used_up();
        if (has_trapped) {
            shared_.files.note_mappings(task_->request().mappings);
        }
        if (has_trapped && task_->request().stm_write) {
            shared_.machine.records.warn(
                R"(the workload's messages need a kernel; a script writes its own with "message")");
        }
        perform(Delay{shared_.machine.params.trap_time + (has_trapped ? task_->request().sleep : Time{})});
    }
}

os::Harvest Interpreter::find_buffer_of(const ComponentDescription& etr) {
    const auto read_word = [this](Address address, unsigned bytes) {
        spend(1);
        shared_.map.require_memory(address, bytes);
        return load({address, bytes});
    };
    return BufferFinder(cpu_, shared_.map, read_word).find(etr);
}

void Interpreter::perform(const DumpSink& step) {
    const ComponentDescription& sink = *step.sink;
    const auto location_of = [&](const Register& which) {
        return Location{shared_.map.page_of(sink) + which.offset, which.bytes, &sink};
    };
    const SinkReader reader(
        sink, shared_.map,
        {.read = [&](const Register& which) { return load(location_of(which)); },
         .write = [&](const Register& which, std::uint64_t value) { store(location_of(which), value); }});
    shared_.files.note_sink(sink.name);
    auto& harvests = shared_.machine.records.harvests;
    if (const std::optional<os::Harvest> found =
            sink.type->is_etr() && !step.through_rrd ? find_buffer_of(sink) : reader.find_in_memory()) {
        spend(found->frames.size / bytes_per_step);
        shared_.files.add_trace(step.file, found->frames, found->lost);
        harvests.push_back({cpu_.now(), cpu_.id(), found->frames.size, found->lost, found->reading});
        return;
    }
    shared_.files.begin_read_out(sink);
    const auto [bytes, has_wrapped] = reader.read_out();
    shared_.files.add_read_out(step.file, sink, bytes, has_wrapped);
    harvests.push_back({cpu_.now(), cpu_.id(), bytes.size(), has_wrapped});
}

void Interpreter::perform(const DumpMemory& step) {
    const auto [address, size] = step.range(variables_, shared_.map);
    spend(size / bytes_per_step);
    if (step.is_trace) {
        shared_.files.note_sink("memory");
        shared_.files.add_trace(step.file, {{address, size}, 0, size}, false);
    } else {
        shared_.files.add_bytes(step.file, address, size);
    }
}

}  // namespace tracefab::script
