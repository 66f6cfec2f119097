#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "decode/code.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::decode {

/// RV64 instructions up to the first that may branch, or as many as a mask holds or the image has.
struct CodeBlock {
    Address start{};
    Address target{};  ///< Of a direct branch.
    std::uint64_t short_mask = 0;
    std::uint16_t size = 0;  ///< In bytes.
    std::uint8_t count = 0;  ///< Zero if no image has the first.
    BranchKind branch = BranchKind::None;
    bool starts_with_ecall = false;

    Address end() const { return start + size; }
    Address address_of(std::uint32_t index) const {
        return Block{.start = start, .short_mask = short_mask}.address_of(index);
    }
    /// None unless one of its instructions begins there.
    std::optional<std::uint32_t> index_of(Address address) const;
};

/// Remembers the blocks that ran lately, in a table of a fixed size.
class BlockCache {
public:
    /// Valid until the next call. Every `code` must have the same kernel.
    const CodeBlock& at(const Code& code, Address address) {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        Entry& entry = entries_[(raw(address) * golden_ratio) >> (64 - index_bits)];
        if (entry.block.start != address || entry.space != code.user || entry.block.count == 0) [[unlikely]] {
            entry = {code.user, read_block(code, address)};
        }
        return entry.block;
    }

private:
    static constexpr unsigned index_bits = 14;

    struct Entry {
        const AddressSpace* space = nullptr;
        CodeBlock block;
    };

    static CodeBlock read_block(const Code& code, Address start);

    std::vector<Entry> entries_{std::size_t{1} << index_bits};
};

}  // namespace tracefab::decode
