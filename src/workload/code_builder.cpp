#include "workload/code_builder.hpp"

namespace tracefab {

CodeBuilder::CodeBuilder(const Isa& isa, Address start) : isa_(isa), start_(start) {}

Label CodeBuilder::new_label() {
    labels_.emplace_back();
    return static_cast<Label>(labels_.size() - 1);
}

void CodeBuilder::place(Label label) {
    labels_.at(raw(label)) = here();
}

Label CodeBuilder::label_here() {
    const Label label = new_label();
    place(label);
    return label;
}

Label CodeBuilder::function(const std::string& name) {
    end_function();
    open_function_ = symbols_.size();
    mark(name);
    return label_here();
}

void CodeBuilder::end_function() {
    if (open_function_) {
        ElfSymbol& symbol = symbols_[*open_function_];
        symbol.size = here() - symbol.address;
    }
}

void CodeBuilder::mark(const std::string& name) {
    symbols_.push_back({name, here()});
}

void CodeBuilder::skip_to(Address address) {
    opcodes_.insert(opcodes_.end(), (address - here()) / Block::full_size, 0);
}

void CodeBuilder::plain(std::uint64_t count) {
    for (; count > 0; --count) {
        opcodes_.push_back(isa_.encode(Operation::Plain, static_cast<std::int64_t>(opcodes_.size())));
    }
}

void CodeBuilder::add(const Pending& instruction) {
    pending_.push_back(instruction);
    opcodes_.emplace_back();
}

void CodeBuilder::add(Operation operation) {
    add({here(), operation});
}

void CodeBuilder::branch(Operation operation, Label target) {
    add({here(), operation, target});
}

void CodeBuilder::branch(Operation operation, Label target, Label other_target) {
    add({here(), operation, target, other_target});
}

void CodeBuilder::loop_exit(Label target) {
    add({.address = here(), .operation = Operation::Conditional, .target = target, .closes_loop = true});
}

void CodeBuilder::system_call(std::uint32_t number) {
    opcodes_.push_back(isa_.encode(Operation::ChooseSystemCall, number));
    add(Operation::SystemCall);
}

std::optional<Code::Stop> CodeBuilder::resolve(const Pending& instruction) {
    const Address end = instruction.address + Block::full_size;
    const Address target = instruction.target ? labels_.at(raw(*instruction.target)) : end;
    const std::uint32_t opcode =
        isa_.encode(instruction.operation, static_cast<std::int64_t>(target - instruction.address));
    opcodes_[(instruction.address - start_) / Block::full_size] = opcode;

    // Which instructions are waypoints is for the instruction set to say.
    const Instruction meaning = isa_.classify(opcode, instruction.address);
    if (meaning.branch == BranchKind::None && !meaning.system_call &&
        instruction.operation != Operation::WaitForInterrupt) {
        return std::nullopt;
    }
    Code::Stop stop{end, target, target, meaning.branch, instruction.closes_loop};
    if (meaning.branch == BranchKind::Conditional) {
        stop.other_target = end;
    } else if (instruction.other_target) {
        stop.other_target = labels_.at(raw(*instruction.other_target));
    }
    return stop;
}

Code CodeBuilder::finish(const std::string& path, Label entry) {
    end_function();
    Code code{.labels = labels_};
    for (const Pending& instruction : pending_) {
        if (const std::optional<Code::Stop> stop = resolve(instruction)) {
            code.next_stop.resize((stop->end - start_) / Block::full_size,
                                  static_cast<std::uint32_t>(code.stops.size()));
            code.stops.push_back(*stop);
        }
    }
    ElfProgram program{
        .machine = isa_.elf_machine, .start = start_, .entry = code.address_of(entry), .symbols = symbols_};
    for (const std::uint32_t opcode : opcodes_) {
        put_le(program.code, opcode);
    }
    code.image = elf_image(program, path);
    return code;
}

}  // namespace tracefab
