#include "models/etm4/random_program.hpp"

#include <cstring>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t words_of_code = 1024;

namespace opcode {
constexpr std::uint32_t nop = 0xD503201F;
constexpr std::uint32_t b = 0x14000000;
constexpr std::uint32_t bl = 0x94000000;
constexpr std::uint32_t b_eq = 0x54000000;
constexpr std::uint32_t br = 0xD61F0000;
constexpr std::uint32_t blr = 0xD63F0000;
constexpr std::uint32_t ret = 0xD65F03C0;
constexpr std::uint32_t eret = 0xD69F03E0;
constexpr std::uint32_t isb = 0xD5033FDF;
constexpr std::uint32_t svc = 0xD4000001;
constexpr Field conditional_offset{5, 19};
}  // namespace opcode

}  // namespace

RandomProgram::RandomProgram(std::uint64_t seed, std::uint64_t blocks) : random_(seed), blocks_left_(blocks) {
    // Far enough apart to need every form of address.
    for (const Address start : {kernel_base, Address{0x40'0000}, Address{0x90'0000}, Address{0x55'0040'0000}}) {
        add_code(start);
    }
    pc_ = anywhere();
}

void RandomProgram::add_code(Address start) {
    auto file = std::make_shared<std::vector<std::uint8_t>>(words_of_code * Block::full_size);
    for (std::uint32_t index = 0; index < words_of_code; ++index) {
        const std::uint32_t word = random_opcode(index, start == kernel_base);
        std::memcpy(&(*file)[index * Block::full_size], &word, sizeof word);
    }
    mappings_.push_back({.start = start, .size = file->size(), .path = "code", .file = file});
}

std::uint32_t RandomProgram::random_opcode(std::uint32_t index, bool kernel) {
    if (index + 1 == words_of_code) {
        return opcode::br;
    }
    // Unconditional branches go forward, so that the walk cannot be caught in a loop.
    const auto forward = static_cast<std::uint32_t>(1 + below(std::min(40U, words_of_code - 1 - index)));
    switch (below(64)) {
        case 0: return opcode::b | forward;
        case 1:
        case 2:
        case 3: return opcode::bl | forward;
        case 4: return opcode::br;
        case 5: return opcode::blr;
        case 6:
        case 7:
        case 8: return opcode::ret;
        case 9: return opcode::isb;
        case 10: return kernel ? opcode::eret : opcode::svc;
        case 11: return kernel ? opcode::eret : opcode::nop;
        default: break;
    }
    return below(5) == 0 ? opcode::b_eq | opcode::conditional_offset.of(below(words_of_code) - index) : opcode::nop;
}

std::uint32_t RandomProgram::opcode_at(Address address) const {
    std::uint32_t word = 0;
    for (const Mapping& mapping : mappings_) {
        if (address - mapping.start < mapping.size) {
            std::memcpy(&word, &(*mapping.file)[address - mapping.start], sizeof word);
        }
    }
    return word;
}

Address RandomProgram::anywhere() {
    const Mapping& mapping = mappings_[context_.privilege == Privilege::Kernel ? 0 : 1 + below(3)];
    return mapping.start + below(words_of_code) * Block::full_size;
}

Address RandomProgram::indirect_target(BranchKind kind) {
    if (kind == BranchKind::TrapReturn) {
        return interrupted_.back().pc;
    }
    if (kind != BranchKind::Return || calls_.empty() || below(10) == 0) {
        return anywhere();
    }
    const Address target = calls_.back();
    calls_.pop_back();
    const bool within_reach = (target >= kernel_base) == (context_.privilege == Privilege::Kernel);
    return within_reach ? target : anywhere();
}

Block RandomProgram::next_block() {
    Block block{.start = pc_};
    Instruction last;
    for (; last.branch == BranchKind::None && !last.system_call; ++block.count) {
        last = aarch64::classify(opcode_at(block.end()), block.end());
    }
    block.branch = last.branch;
    block.taken = !last.system_call && (last.branch != BranchKind::Conditional || below(3) != 0);
    if (!block.taken || last.branch == BranchKind::Barrier) {
        block.next = block.end();
    } else {
        block.next = last.target ? *last.target : indirect_target(last.branch);
    }
    if (last.branch == BranchKind::Call || last.branch == BranchKind::IndirectCall) {
        calls_.push_back(block.end());
    }
    return block;
}

std::span<const CpuEvent> RandomProgram::list_more() {
    // One event at a time, since an interrupt may cancel the rest of a block and all that would follow from it.
    const BranchKind last = std::exchange(last_branch_, BranchKind::Jump);
    if (last == BranchKind::None) {
        event_ = Trap{TrapKind::SystemCall, pc_};
    } else if (last == BranchKind::TrapReturn) {
        context_.privilege = interrupted_.back().privilege;
        interrupted_.pop_back();
        event_ = context_;
    } else if (last == BranchKind::Barrier && context_.privilege == Privilege::Kernel) {
        context_.id = static_cast<TaskId>(100 + below(3));
        event_ = context_;
    } else if (blocks_left_ != 0) {
        --blocks_left_;
        const Block block = next_block();
        pc_ = block.next;
        last_branch_ = block.branch;
        event_ = block;
    } else {
        return {};
    }
    return {&event_, 1};
}

void RandomProgram::enter_kernel(Cpu::Stop reason) {
    if (reason == Cpu::Stop::Interrupt) {
        pc_ = std::get<Block>(*peek()).start;
        pop();
        last_branch_ = BranchKind::Jump;
    }
    interrupted_.push_back({pc_, context_.privilege});
    context_.privilege = Privilege::Kernel;
    pc_ = reason == Cpu::Stop::Interrupt ? vectors.interrupt : vectors.trap;
}

}  // namespace tracefab::test
