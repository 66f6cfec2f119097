#include "tracefab/system/sparse_memory.hpp"

#include <algorithm>

namespace tracefab {

void SparseMemory::write(Address address, std::span<const std::uint8_t> bytes) {
    while (!bytes.empty()) {
        const std::uint64_t offset = raw(address) % page_size;
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), page_size - offset);
        std::copy_n(bytes.begin(), count, &pages_[raw(address) / page_size][offset]);
        bytes = bytes.subspan(count);
        address = address + count;
    }
}

void SparseMemory::read(Address address, std::span<std::uint8_t> bytes) const {
    while (!bytes.empty()) {
        const std::uint64_t offset = raw(address) % page_size;
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), page_size - offset);
        if (const auto page = pages_.find(raw(address) / page_size); page != pages_.end()) {
            std::copy_n(&page->second[offset], count, bytes.begin());
        } else {
            std::fill_n(bytes.begin(), count, 0);
        }
        bytes = bytes.subspan(count);
        address = address + count;
    }
}

void SparseMemory::discard(Address address, std::uint64_t size) {
    const std::uint64_t first = divide_up(raw(address), page_size);
    const std::uint64_t end = raw(address + size) / page_size;
    if (first < end) {
        pages_.erase(pages_.lower_bound(first), pages_.lower_bound(end));
    }
}

}  // namespace tracefab
