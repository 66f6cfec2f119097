#include "decode/riscv/block_cache.hpp"

#include <algorithm>
#include <array>

namespace tracefab::decode {
namespace {

/// None unless the images have the whole instruction, which may lie across two of them.
std::optional<Instruction> instruction_at(const Code& code, Address address, ByteView known) {
    std::array<std::uint8_t, Block::full_size> opcode{};
    std::size_t filled = 0;
    for (ByteView bytes = known; filled < opcode.size(); bytes = {}) {
        bytes = bytes.empty() ? code.bytes_at(address + filled) : bytes;
        if (bytes.empty()) {
            break;
        }
        const std::size_t part = std::min(bytes.size(), opcode.size() - filled);
        std::copy_n(bytes.begin(), part, &opcode[filled]);
        filled += part;
    }
    const Instruction instruction = code.isa->classify(get_le<std::uint32_t>(opcode), address);
    return instruction.size <= filled ? std::optional(instruction) : std::nullopt;
}

CodeBlock read_block(const Code& code, Address start) {
    CodeBlock block{start};
    const ByteView image = code.bytes_at(start);
    while (block.count < Block::mask_bits && block.branch == BranchKind::None) {
        const std::optional<Instruction> instruction =
            instruction_at(code, block.end(), image.subspan(std::min<std::size_t>(block.size, image.size())));
        if (!instruction) {
            break;
        }
        block.starts_with_ecall |= block.count == 0 && instruction->system_call;
        block.short_mask |= (instruction->size == Block::short_size ? std::uint64_t{1} : 0) << block.count++;
        block.size = static_cast<std::uint16_t>(block.size + instruction->size);
        block.branch = instruction->branch;
        block.target = instruction->target.value_or(Address{});
    }
    return block;
}

}  // namespace

std::optional<std::uint32_t> CodeBlock::index_of(Address address) const {
    const std::uint64_t wanted = address - start;
    std::uint32_t index = 0;
    std::uint64_t offset = 0;
    for (; index < count && offset < wanted; ++index) {
        offset += (short_mask >> index & 1U) != 0 ? Block::short_size : Block::full_size;
    }
    return index < count && offset == wanted ? std::optional(index) : std::nullopt;
}

const CodeBlock& BlockCache::load(const Code& code, Address address) {
    constexpr unsigned most_index_bits = 16;
    if (++misses_ > entries_.size() && index_bits_ < most_index_bits) {
        index_bits_ += 2;
        entries_.assign(std::size_t{1} << index_bits_, {});
    }
    return (entry_for(address) = {code.user, read_block(code, address)}).block;
}

}  // namespace tracefab::decode
