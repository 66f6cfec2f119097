#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "decode/code.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::decode {

/// RISC-V instructions up to the first that may branch, or as many as a mask holds or the image has.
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

/// Remembers the blocks that ran lately, in a table that grows with its misses up to a fixed size.
class BlockCache {
public:
    /// Valid until the next call. Every `code` must have the same kernel and the same ISA.
    const CodeBlock& at(const Code& code, Address address) {
        const Entry& entry = entry_for(address);
        if (entry.block.start != address || entry.space != code.user || entry.block.count == 0) [[unlikely]] {
            return load(code, address);
        }
        return entry.block;
    }

private:
    struct Entry {
        const AddressSpace* space = nullptr;
        CodeBlock block;
    };

    Entry& entry_for(Address address) {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        return entries_[(raw(address) * golden_ratio) >> (64 - index_bits_)];
    }
    const CodeBlock& load(const Code& code, Address address);

    unsigned index_bits_ = 8;
    std::vector<Entry> entries_{std::size_t{1} << index_bits_};
    std::size_t misses_ = 0;
};

}  // namespace tracefab::decode
