#include "workload/generate/code_builder.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

CodeBuilder::CodeBuilder(const Isa& isa, Address start) : isa_(isa), start_(start), run_{.start = start} {}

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
    variety_ += static_cast<std::int64_t>((address - here()) / Block::full_size);
    bytes_.resize(address - start_);
    run_ = {.start = address};
}

/// Only as far as a block's mask reaches is an instruction made short, so no block has to be split.
std::optional<std::uint16_t> CodeBuilder::short_form(std::uint32_t opcode) const {
    return run_.count < Block::mask_bits ? isa_.shorten(opcode) : std::nullopt;
}

void CodeBuilder::append(std::uint32_t opcode, std::optional<std::uint16_t> shorter) {
    if (shorter) {
        put_le(bytes_, *shorter);
        run_.short_mask |= 1ULL << run_.count;
    } else {
        put_le(bytes_, opcode);
    }
    ++run_.count;
    ++variety_;
}

void CodeBuilder::plain(std::uint64_t count) {
    for (; count > 0; --count) {
        append(isa_.encode(Operation::Plain, variety_));
    }
}

void CodeBuilder::instead_of_plain(const FrameInstruction& instruction) {
    const bool is_short = short_form(isa_.encode(Operation::Plain, variety_)).has_value();
    append(instruction.opcode, is_short ? std::optional(instruction.short_opcode) : std::nullopt);
}

void CodeBuilder::add(Pending instruction) {
    const std::uint32_t opcode = isa_.encode(instruction.operation, 0);
    // Which instructions are waypoints is for the instruction set to say.
    const Instruction meaning = isa_.classify(opcode, here());
    append(opcode);
    if (meaning.branch != BranchKind::None || meaning.system_call ||
        instruction.operation == Operation::WaitForInterrupt) {
        instruction.run = std::exchange(run_, {.start = here()});
        instruction.run.branch = meaning.branch;
        pending_.push_back(instruction);
    }
}

void CodeBuilder::add(Operation operation) {
    add(Pending{operation});
}

void CodeBuilder::branch(Operation operation, Label target, std::optional<Label> other_target) {
    add({operation, target, other_target});
}

void CodeBuilder::loop_exit(Label target) {
    add({.operation = Operation::Conditional, .target = target, .closes_loop = true});
}

void CodeBuilder::system_call(std::uint32_t number) {
    append(isa_.encode(Operation::ChooseSystemCall, number));
    add(Operation::SystemCall);
}

Code::Stop CodeBuilder::resolve(const Pending& instruction) {
    const Address address = instruction.run.address_of(instruction.run.count - 1);
    const Address end = instruction.run.end();
    const Address target = instruction.target ? labels_.at(raw(*instruction.target)) : end;
    Code::Stop stop{instruction.run, end, target, target, instruction.closes_loop};
    // A short instruction holds no distance, so it is right already.
    if (end - address == Block::full_size) {
        const std::uint32_t opcode = isa_.encode(instruction.operation, static_cast<std::int64_t>(target - address));
        Bytes encoded;
        put_le(encoded, opcode);
        std::copy(encoded.begin(), encoded.end(), &bytes_[address - start_]);
        stop.block.branch = isa_.classify(opcode, address).branch;
    }
    if (instruction.operation == Operation::SystemCall && !isa_.system_call_retires) {
        --stop.block.count;
    } else if (stop.block.branch == BranchKind::Conditional) {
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
        const Code::Stop stop = resolve(instruction);
        code.next_stop.resize((stop.end - start_) / Block::short_size, static_cast<std::uint32_t>(code.stops.size()));
        code.stops.push_back(stop);
    }
    const ElfProgram program{.machine = isa_.elf_machine,
                             .flags = isa_.elf_flags,
                             .start = start_,
                             .entry = code.address_of(entry),
                             .code = bytes_,
                             .symbols = symbols_};
    code.image = elf_image(program, path);
    return code;
}

}  // namespace tracefab
