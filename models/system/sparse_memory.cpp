#include "tracefab/system/sparse_memory.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tracefab {

void SparseMemory::alias(Address base, std::span<std::uint8_t> bytes) {
    pages_.clear();
    open_ = {};
    alias_base_ = base;
    alias_ = bytes;
}

std::span<std::uint8_t> SparseMemory::aliased(Address address, std::size_t size) const {
    const std::span<std::uint8_t> rest = alias_.subspan(std::min<std::uint64_t>(address - alias_base_, alias_.size()));
    return rest.first(std::min(size, rest.size()));
}

void SparseMemory::Page::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
    for (std::uint64_t at = start + offset; !bytes.empty();) {
        const std::uint8_t* from = (at < page_size ? low : high).get();
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), page_size - at % page_size);
        if (from != nullptr) {
            std::copy_n(from + at % page_size, count, bytes.begin());
        } else {
            std::fill_n(bytes.begin(), count, 0);
        }
        bytes = bytes.subspan(count);
        at += count;
    }
}

std::uint8_t* SparseMemory::make_own(Page& page) {
    if (page.start != 0 || page.low.use_count() != 1) {
        PagePool::Page own = pool_.take();
        if (page.low || page.high) {
            page.read(0, {own.get(), page_size});
        }
        page = {std::move(own)};
    }
    return page.low.get();
}

void SparseMemory::write(Address address, std::span<const std::uint8_t> bytes) {
    if (const std::uint64_t offset = address - open_address_;
        offset < open_.size() && bytes.size() <= open_.size() - offset) {
        std::copy(bytes.begin(), bytes.end(), &open_[offset]);
    } else {
        write_elsewhere(address, bytes);
    }
}

[[gnu::noinline]] void SparseMemory::write_elsewhere(Address address, std::span<const std::uint8_t> bytes) {
    if (!alias_.empty()) {
        const std::span<std::uint8_t> held = aliased(address, bytes.size());
        std::ranges::copy(bytes.first(held.size()), held.begin());
        return;
    }
    while (!bytes.empty()) {
        const std::uint64_t offset = raw(address) % page_size;
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), page_size - offset);
        open_ = {make_own(pages_[raw(address) / page_size]), page_size};
        open_address_ = Address{raw(address) - offset};
        std::copy_n(bytes.begin(), count, &open_[offset]);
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
            page->second.read(offset, bytes.first(count));
        } else {
            std::fill_n(bytes.begin(), count, 0);
        }
        bytes = bytes.subspan(count);
        address = address + count;
    }
}

PagePool::Page SparseMemory::whole_page(std::uint64_t number) {
    const auto page = pages_.find(number);
    if (page == pages_.end()) {
        return nullptr;
    }
    if (page->second.start != 0) {
        make_own(page->second);
    }
    return page->second.low;
}

void SparseMemory::copy_bytes(Address from, std::uint64_t size, Address to) {
    for (std::uint64_t done = 0; done < size; done += page_size) {
        std::array<std::uint8_t, page_size> room{};
        const std::span<std::uint8_t> bytes = std::span(room).first(std::min(size - done, page_size));
        read(from + done, bytes);
        write(to + done, bytes);
    }
}

void SparseMemory::copy(Address from, std::uint64_t size, Address to) {
    std::uint64_t done = alias_.empty() ? std::min(size, round_up(raw(to), page_size) - raw(to)) : size;
    copy_bytes(from, done, to);
    open_ = {};
    for (; size - done >= page_size; done += page_size) {
        const std::uint64_t number = raw(from + done) / page_size;
        const std::uint64_t start = raw(from + done) % page_size;
        Page shared{whole_page(number), start != 0 ? whole_page(number + 1) : nullptr, start};
        pages_.insert_or_assign(raw(to + done) / page_size, std::move(shared));
    }
    copy_bytes(from + done, size - done, to + done);
}

void SparseMemory::discard(Address address, std::uint64_t size) {
    open_ = {};
    const std::uint64_t first = divide_up(raw(address), page_size);
    const std::uint64_t end = raw(address + size) / page_size;
    if (first + pages_.size() < end) {
        std::erase_if(pages_, [&](const auto& page) { return page.first >= first && page.first < end; });
        return;
    }
    for (std::uint64_t number = first; number < end; ++number) {
        pages_.erase(number);
    }
}

}  // namespace tracefab
