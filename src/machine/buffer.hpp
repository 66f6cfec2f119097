#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

struct PageList {
    std::uint64_t page_size = 0;
    std::vector<Address> pages;
};

/// Memory that is used as a circle: contiguous from `base`, or else scattered over pages.
struct Buffer {
    Address base{};
    std::uint64_t size = 0;
    std::shared_ptr<const PageList> scattered;

    static Buffer of_pages(PageList list) {
        return {list.pages.front(), list.pages.size() * list.page_size, std::make_shared<PageList>(std::move(list))};
    }

    Address address_of(std::uint64_t offset) const {
        return scattered ? scattered->pages[offset / scattered->page_size] + offset % scattered->page_size
                         : base + offset;
    }
    std::uint64_t contiguous_from(std::uint64_t offset) const {
        return scattered ? scattered->page_size - offset % scattered->page_size : size - offset;
    }
    /// Nothing if the address is not in the buffer.
    std::optional<std::uint64_t> offset_of(Address address) const {
        for (std::uint64_t offset = 0; offset < size; offset += contiguous_from(offset)) {
            if (const std::uint64_t into = address - address_of(offset); into < contiguous_from(offset)) {
                return offset + into;
            }
        }
        return std::nullopt;
    }
};

/// Some whole frames of a buffer. The offset may lie past the end, and the frames may run over it.
struct BufferPart {
    Buffer buffer;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    std::uint64_t end() const { return offset + size; }
    BufferPart part(std::uint64_t from, std::uint64_t count) const { return {buffer, offset + from, count}; }
};

}  // namespace tracefab
