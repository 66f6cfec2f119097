#include "workload/stacks/block_moves.hpp"

#include <algorithm>
#include <bitset>

namespace tracefab {
namespace {

using RegisterSet = std::bitset<register_count>;

RegisterSet set_of(std::initializer_list<GeneralRegister> registers) {
    RegisterSet set;
    for (const GeneralRegister member : registers) {
        set.set(raw(member));
    }
    return set;
}

RegisterSet followed_registers(const StackAbi& abi) {
    return set_of({abi.stack_pointer, abi.frame_pointer, abi.link});
}

BlockMoves all_moves(const Isa& isa, const StackAbi& abi, ByteView code, std::uint32_t instructions) {
    BlockMoves all;
    DataMoves moves;
    for (std::uint32_t index = 0; index < instructions; ++index) {
        const std::size_t size =
            code.size() >= Block::short_size ? isa.size_of(get_le<std::uint16_t>(code)) : Block::full_size;
        if (size > code.size()) {
            for (const GeneralRegister lost : {abi.stack_pointer, abi.frame_pointer, abi.link}) {
                all.push_back({DataMove::forget(lost), index});
            }
            break;
        }
        moves.clear();
        abi.list_moves(size == Block::short_size ? get_le<std::uint16_t>(code) : get_le<std::uint32_t>(code), moves);
        for (const DataMove& move : moves) {
            all.push_back({move, index});
        }
        code = code.subspan(size);
    }
    return all;
}

/// Leaves out the stores that save neither register, and makes a Forget of what depends on an unknown.
BlockMoves knowable_moves(const StackAbi& abi, const BlockMoves& moves) {
    BlockMoves kept;
    const RegisterSet followed = followed_registers(abi);
    RegisterSet known = followed | set_of({GeneralRegister::Zero});
    for (const BlockMove& move : moves) {
        const bool has_inputs = known[raw(move.base)] && known[raw(move.other)];
        if (move.kind == DataMove::Kind::Store) {
            if (has_inputs && (move.value == abi.frame_pointer || move.value == abi.link)) {
                kept.push_back(move);
            }
        } else if (move.value != GeneralRegister::Zero) {
            known[raw(move.value)] = followed[raw(move.value)] || (has_inputs && move.kind != DataMove::Kind::Forget);
            kept.push_back(has_inputs ? move : BlockMove{DataMove::forget(move.value), move.instruction});
        }
    }
    return kept;
}

BlockMoves needed_moves(const StackAbi& abi, const BlockMoves& moves) {
    BlockMoves kept;
    RegisterSet needed;
    for (std::size_t index = moves.size(); index-- > 0;) {
        const BlockMove& move = moves[index];
        needed |= followed_registers(abi);
        if (needed[raw(move.value)]) {
            needed.reset(raw(move.value));
            needed |= set_of({move.base, move.other});
            kept.push_back(move);
        }
    }
    std::reverse(kept.begin(), kept.end());
    return kept;
}

}  // namespace

BlockMoves moves_of_block(const Isa& isa, ByteView code, std::uint32_t instructions) {
    const StackAbi& abi = stack_abi_of(isa);
    return needed_moves(abi, knowable_moves(abi, all_moves(isa, abi, code, instructions)));
}

const BlockMoves& BlockMovesCache::of(const Isa& isa, ByteView code, std::uint32_t instructions) {
    const auto [entry, is_new] = known_.try_emplace({code.data(), instructions, &isa});
    if (is_new) {
        entry->second = moves_of_block(isa, code, instructions);
    }
    return entry->second;
}

}  // namespace tracefab
