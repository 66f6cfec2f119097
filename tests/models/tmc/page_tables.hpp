// Tables as software builds them, from the manuals' bit layouts and not from the model's own types.
#pragma once

#include <bit>
#include <vector>

#include "tracefab/system/sparse_memory.hpp"

namespace tracefab::test {

using Pages = std::vector<Address>;

inline constexpr std::uint64_t page_bytes = 4096;
inline constexpr std::uint32_t last_entry = 1;
inline constexpr std::uint32_t normal_entry = 2;
inline constexpr std::uint32_t link_entry = 3;

template <class Word>
void put_word(SparseMemory& memory, Address address, Word word) {
    memory.write(address, std::bit_cast<std::array<std::uint8_t, sizeof word>>(word));
}

/// Pages that lie in falling order, with gaps between them.
inline Pages scattered_pages(Address lowest, std::uint64_t count) {
    Pages pages;
    while (count != 0) {
        pages.push_back(lowest + --count * 3 * page_bytes);
    }
    return pages;
}

inline void put_sg_entry(SparseMemory& memory, Address entry, Address page, std::uint32_t type) {
    put_word(memory, entry, static_cast<std::uint32_t>(raw(page) >> 12U << 4U) | type);
}

/// Starts at any slot. A full page of entries links to the page after the next.
inline void put_sg_table(SparseMemory& memory, Address entry, const Pages& pages) {
    for (const Address& page : pages) {
        const bool is_last = &page == &pages.back();
        if (raw(entry + 4) % page_bytes == 0 && !is_last) {
            put_sg_entry(memory, entry, entry + 4 + page_bytes, link_entry);
            entry = entry + 4 + page_bytes;
        }
        put_sg_entry(memory, entry, page, is_last ? last_entry : normal_entry);
        entry = entry + 4;
    }
}

/// Maps `pages` from page number `first` of the input. The tables lie two pages apart.
inline void put_catu_tables(SparseMemory& memory, Address first_table, std::uint64_t first, const Pages& pages) {
    const auto slot = [&](std::uint64_t table, std::uint64_t index) {
        return first_table + table * 2 * page_bytes + index * 8;
    };
    for (std::uint64_t number = first; number < first + pages.size(); ++number) {
        put_word(memory, slot(number / 256, number % 256), raw(pages[number - first]) | 1U);
    }
    for (std::uint64_t table = 1; table * 256 < first + pages.size(); ++table) {
        put_word(memory, slot(table - 1, 511), raw(slot(table, 0)) | 1U);
        put_word(memory, slot(table, 510), raw(slot(table - 1, 0)) | 1U);
    }
}

}  // namespace tracefab::test
