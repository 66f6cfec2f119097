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

    std::uint64_t resident_bytes() const { return pages_.size() * page_size; }

private:
    static constexpr std::uint64_t page_size = 4096;

    std::map<std::uint64_t, std::array<std::uint8_t, page_size>> pages_;
};

}  // namespace tracefab
