#include "tracefab/system/sparse_memory.hpp"

#include <algorithm>

namespace tracefab {

void SparseMemory::alias(Address base, std::span<std::uint8_t> bytes) {
    pages_.clear();
    alias_base_ = base;
    alias_ = bytes;
}

std::span<std::uint8_t> SparseMemory::aliased(Address address, std::size_t size) const {
    const std::span<std::uint8_t> rest = alias_.subspan(std::min<std::uint64_t>(address - alias_base_, alias_.size()));
    return rest.first(std::min(size, rest.size()));
}

void SparseMemory::write(Address address, std::span<const std::uint8_t> bytes) {
    if (!alias_.empty()) {
        const std::span<std::uint8_t> held = aliased(address, bytes.size());
        std::ranges::copy(bytes.first(held.size()), held.begin());
        return;
    }
    while (!bytes.empty()) {
        const std::uint64_t offset = raw(address) % page_size;
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), page_size - offset);
        std::copy_n(bytes.begin(), count, &pages_[raw(address) / page_size][offset]);
        bytes = bytes.subspan(count);
        address = address + count;
    }
}

void SparseMemory::read(Address address, std::span<std::uint8_t> bytes) const {
    if (!alias_.empty()) {
        std::fill(std::ranges::copy(aliased(address, bytes.size()), bytes.begin()).out, bytes.end(), 0);
        return;
    }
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
