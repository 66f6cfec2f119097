#include "models/riscv/random_code.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "tracefab/formats/isa/rv64.hpp"
#include "tracefab/riscv/generator.hpp"

namespace tracefab::test {
namespace {

constexpr std::size_t instructions_per_mapping = 300;
constexpr std::uint32_t swap_opcode = 0x000280E7;  // jalr ra, t0

}  // namespace

RandomCode::RandomCode(std::uint64_t seed) : random_(seed) {
    for (const Address start : {handler, Address{0x1'0000}, Address{0x3F'F7E0'0000}}) {
        add_code(start);
    }
}

std::uint32_t RandomCode::random_opcode(bool kernel) {
    using enum Operation;
    const std::array branches{Jump,
                              Call,
                              Call,
                              Call,
                              IndirectJump,
                              Return,
                              Return,
                              Return,
                              Return,
                              IndirectCall,
                              kernel ? TrapReturn : SystemCall};
    const std::uint64_t choice = below(48);
    if (choice < branches.size()) {
        return rv64::encode(branches[choice], 0);
    }
    if (choice == branches.size()) {
        return swap_opcode;
    }
    return below(4) == 0 ? rv64::encode(Conditional, 0) : rv64::encode(Plain, static_cast<std::int64_t>(below(1000)));
}

void RandomCode::add_code(Address start) {
    std::vector<std::uint32_t> opcodes;
    std::vector<Address>& addresses = instructions_.emplace_back();
    Address end = start;
    while (opcodes.size() < instructions_per_mapping) {
        const bool is_last = opcodes.size() + 1 == instructions_per_mapping;
        const std::uint32_t opcode =
            is_last ? rv64::encode(Operation::IndirectJump, 0) : random_opcode(start == handler);
        const std::optional<std::uint16_t> shorter = below(4) != 0 ? rv64::shorten(opcode) : std::nullopt;
        opcodes.push_back(shorter ? *shorter : opcode);
        addresses.push_back(end);
        end = end + (shorter ? Block::short_size : Block::full_size);
    }
    auto file = std::make_shared<std::vector<std::uint8_t>>(end - start + Block::short_size);
    for (std::size_t index = 0; index < opcodes.size(); ++index) {
        const Instruction instruction = rv64::classify(opcodes[index], addresses[index]);
        if (instruction.target) {
            // Near, so that there are loops.
            const std::size_t target =
                std::min(index + below(40) - std::min<std::size_t>(index, 12), opcodes.size() - 1);
            const Operation jump = instruction.branch == BranchKind::Call ? Operation::Call : Operation::Jump;
            opcodes[index] = rv64::encode(instruction.branch == BranchKind::Conditional ? Operation::Conditional : jump,
                                          static_cast<std::int64_t>(addresses[target] - addresses[index]));
        }
        std::memcpy(&(*file)[addresses[index] - start], &opcodes[index], instruction.size);
    }
    mappings_.push_back({.start = start, .size = file->size(), .path = "code", .file = file});
}

Address RandomCode::anywhere(Privilege privilege) {
    return instructions_[privilege == Privilege::Kernel ? 0 : 1 + below(2)][below(instructions_per_mapping)];
}

Address RandomCode::indirect_target(BranchKind kind, Privilege privilege) {
    if ((kind != BranchKind::Return && kind != BranchKind::Swap) || calls_.empty()) {
        return anywhere(privilege);
    }
    const Address target = calls_.back();
    calls_.pop_back();
    return below(8) != 0 ? target : anywhere(privilege);
}

Block RandomCode::add_block(Walk& walk, Address pc, const Context& context) {
    const Mapping& mapping = *std::find_if(mappings_.begin(), mappings_.end(),
                                           [pc](const Mapping& each) { return pc - each.start < each.size; });
    Block block{.start = pc, .next = pc};
    Instruction last;
    while (last.branch == BranchKind::None && (block.count == 0 || below(16) != 0)) {
        std::uint32_t opcode = 0;
        std::memcpy(&opcode, &(*mapping.file)[block.next - mapping.start], sizeof opcode);
        last = rv64::classify(opcode, block.next);
        if (last.system_call) {
            break;
        }
        walk.steps.push_back({block.next, context});
        block.short_mask |= (last.size == Block::short_size ? 1ULL : 0ULL) << block.count++;
        block.next = block.end();
    }
    block.branch = last.branch;
    // Some branches are nearly always taken, so that messages repeat.
    const std::uint64_t odds = raw(block.next) % 10 == 0 ? 40 : 2;
    block.taken = last.branch != BranchKind::None && (last.branch != BranchKind::Conditional || below(odds) != 0);
    if (block.taken) {
        block.next = last.target ? *last.target : indirect_target(last.branch, context.privilege);
    }
    if (riscv::links(last.branch)) {
        calls_.push_back(block.end());
    }
    if (block.count != 0) {
        walk.events.emplace_back(block);
    }
    return block;
}

Walk RandomCode::user_walk(std::uint64_t blocks) {
    Walk walk;
    calls_.clear();
    for (Address pc = anywhere(Privilege::User); blocks != 0; --blocks) {
        const Block block = add_block(walk, pc, {});
        pc = block.next;
        if (block.count == 0) {
            walk.events.emplace_back(Trap{TrapKind::SystemCall, pc});
            pc = pc + Block::full_size;
        } else if (below(200) == 0) {
            walk.events.emplace_back(Trap{TrapKind::DataFault, pc});
        } else if (below(100) == 0) {
            pc = anywhere(Privilege::User);
        }
    }
    return walk;
}

Walk RandomCode::kernel_walk(Context& context, Address resume) {
    Walk walk;
    calls_.clear();
    Address pc = handler;
    if (below(16) == 0) {
        walk.events.emplace_back(Trap{TrapKind::InstructionFault, pc});
    }
    for (int blocks = 0; blocks < 30; ++blocks) {
        if (below(16) == 0) {
            context.id = static_cast<TaskId>(100 + below(3));
            walk.events.emplace_back(context);
        }
        const Block block = add_block(walk, pc, context);
        pc = block.next;
        if (block.branch == BranchKind::TrapReturn) {
            std::get<Block>(walk.events.back()).next = resume;
            break;
        }
    }
    return walk;
}

}  // namespace tracefab::test
