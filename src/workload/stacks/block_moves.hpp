// What each distinct block does to the stack pointer, the frame pointer, the link register and their saved copies.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "host/binary_file.hpp"
#include "workload/stacks/stack_moves.hpp"

namespace tracefab {

struct BlockMove : DataMove {
    std::uint32_t instruction = 0;  ///< Its index in the block.
};

/// Any other register is read only after a move of the same block has written it. Most blocks have none.
using BlockMoves = std::vector<BlockMove>;

/// If the code ends early, the next instruction is taken to change all three registers.
BlockMoves moves_of_block(const Isa& isa, ByteView code, std::uint32_t instructions);

/// Knows a block by its place in an image, so all tasks share it wherever they map that. The images must outlive it.
class BlockMovesCache {
public:
    const BlockMoves& of(const Isa& isa, ByteView code, std::uint32_t instructions);

private:
    std::map<std::tuple<const std::uint8_t*, std::uint32_t, const Isa*>, BlockMoves> known_;
};

}  // namespace tracefab
