#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Bytes at any address, of which only the pages that were written take room. The rest read as zero.
class SparseMemory {
public:
    void write(Address address, std::span<const std::uint8_t> bytes);
    void read(Address address, std::span<std::uint8_t> bytes) const;
    /// Gives back the host's memory for the whole pages in a range, which then read as zero.
    void discard(Address address, std::uint64_t size);

    /// From now on, the bytes from `base` on are these, which another program may share. There are no others.
    void alias(Address base, std::span<std::uint8_t> bytes);

    std::uint64_t resident_bytes() const { return pages_.size() * page_size; }

private:
    static constexpr std::uint64_t page_size = 4096;

    /// The part of a range that the alias holds, if it holds the start.
    std::span<std::uint8_t> aliased(Address address, std::size_t size) const;

    Address alias_base_{};
    std::span<std::uint8_t> alias_;
    std::map<std::uint64_t, std::array<std::uint8_t, page_size>> pages_;
};

}  // namespace tracefab
