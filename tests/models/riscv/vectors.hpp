// The streams of other encoders in tests/data/riscv, and the executions that they were made from.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "support/host.hpp"
#include "tracefab/riscv/generator.hpp"

namespace tracefab::test {

using Bytes = std::vector<std::uint8_t>;

inline std::string read_vector(const std::string& name) {
    return read_file(source_dir() / "tests/data/riscv" / name.substr(0, name.find('.')) / name);
}

inline Bytes stream_named(const std::string& name) {
    const std::string text = read_vector(name);
    return {text.begin(), text.end()};
}

inline Bytes from_hex(const std::string& text) {
    std::istringstream words(text);
    Bytes bytes;
    for (unsigned byte = 0; words >> std::hex >> byte;) {
        bytes.push_back(static_cast<std::uint8_t>(byte));
    }
    return bytes;
}

/// A line of a .retire file.
struct Retirement {
    Block block;
    Privilege privilege{};
    bool traps = false;
};

inline std::vector<Retirement> retirements_of(const std::string& name) {
    using enum BranchKind;
    constexpr std::array kinds{None, None,   None,         TrapReturn, Conditional,  Conditional,
                               None, None,   IndirectCall, Call,       IndirectJump, Jump,
                               Swap, Return, IndirectJump, Jump};
    constexpr unsigned not_taken = 4;
    std::istringstream text(read_vector(name + ".retire"));
    std::vector<Retirement> lines;
    std::uint64_t pc = 0;
    for (unsigned size = 0, itype = 0, level = 0, retired = 0;
         text >> std::hex >> pc >> std::dec >> size >> itype >> level >> retired;) {
        if (!lines.empty()) {
            lines.back().block.next = Address{pc};
        }
        const bool taken = kinds.at(itype) != None && itype != not_taken;
        lines.push_back(
            {{Address{pc}, Address{pc + size}, size == Block::short_size ? 1U : 0U, 1, kinds.at(itype), taken},
             level == 0 ? Privilege::User : Privilege::Kernel,
             retired == 0});
    }
    return lines;
}

/// The same execution in blocks that are as long as can be.
inline std::vector<Retirement> joined(const std::vector<Retirement>& lines) {
    std::vector<Retirement> blocks;
    for (const Retirement& line : lines) {
        if (blocks.empty() || blocks.back().traps || line.traps || blocks.back().block.branch != BranchKind::None ||
            blocks.back().block.count == Block::mask_bits) {
            blocks.push_back(line);
            continue;
        }
        Block& block = blocks.back().block;
        block = {block.start,     line.block.next,   block.short_mask | line.block.short_mask << block.count,
                 block.count + 1, line.block.branch, line.block.taken};
    }
    return blocks;
}

/// A generator's surroundings, where the time is the cycle.
struct Stream : Packets, riscv::Timebase {
    std::uint64_t timestamp(Cycle cycle) const override { return cycle.count(); }
    const Bytes& all() { return bytes.tail(); }
};

/// One line on each cycle from `start`, and then the end. A sync is requested on every `sync_every`th.
inline void replay(riscv::Generator& generator, const std::vector<Retirement>& lines, Cycle start = {},
                   std::uint64_t sync_every = ~0ULL) {
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const Retirement& line = lines[index];
        const Cycle cycle = start + Cycle{index};
        if (index != 0 && index % sync_every == 0) {
            generator.request_sync();
        }
        generator.change_context({line.privilege, TaskId{1535}}, cycle);
        if (line.traps) {
            generator.trap({TrapKind::SystemCall, line.block.start}, line.block.next, cycle);
        } else {
            generator.retire(line.block, cycle);
        }
    }
    generator.disable(start + Cycle{lines.size()});
}

}  // namespace tracefab::test
