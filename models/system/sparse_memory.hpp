#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>

#include "tracefab/formats/types.hpp"
#include "tracefab/system/page_pool.hpp"

namespace tracefab {

/// Bytes at any address, of which only the pages that were written take room. The rest read as zero.
class SparseMemory {
public:
    void write(Address address, std::span<const std::uint8_t> bytes);
    void read(Address address, std::span<std::uint8_t> bytes) const;
    /// The ranges must not overlap. They share the host's memory until either is written.
    void copy(Address from, std::uint64_t size, Address to);
    /// Frees the host's memory for the whole pages in a range, which then read as zero.
    void discard(Address address, std::uint64_t size);

    /// From now on, the bytes from `base` on are these, which another program may share. There are no others.
    void alias(Address base, std::span<std::uint8_t> bytes);

    std::uint64_t resident_bytes() const { return pool_.pages_in_use() * page_size; }

private:
    static constexpr std::uint64_t page_size = PagePool::page_size;

    /// A copy need not be aligned as its original is, so a page may be the end of one of the host's and the start of
    /// another. Null stands for zeros.
    struct Page {
        PagePool::Page low;
        PagePool::Page high;
        std::uint64_t start = 0;  ///< In `low`.

        void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;
    };

    void write_elsewhere(Address address, std::span<const std::uint8_t> bytes);
    /// Makes it one page of the host's, which nothing shares.
    std::uint8_t* make_own(Page& page);
    /// The page as one of the host's.
    PagePool::Page whole_page(std::uint64_t number);
    void copy_bytes(Address from, std::uint64_t size, Address to);

    /// The part of a range that the alias holds, if it holds the start.
    std::span<std::uint8_t> aliased(Address address, std::size_t size) const;

    Address alias_base_{};
    std::span<std::uint8_t> alias_;
    PagePool pool_;
    std::unordered_map<std::uint64_t, Page> pages_;
    /// The page that was last written, for as long as it may be written in place.
    Address open_address_{};
    std::span<std::uint8_t> open_;
};

}  // namespace tracefab
