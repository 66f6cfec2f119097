// The entries of the two tables that map a trace buffer onto scattered pages.
#pragma once

#include <cstdint>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Of data and of tables, whatever the CPUs use.
inline constexpr std::uint64_t table_page_size = 4096;

/// An entry of a SoC-400 ETR's scatter-gather table.
struct SgEntry {
    enum class Type : std::uint8_t { Reserved, Last, Normal, Link };

    static constexpr Field type_bits{0, 2};
    static constexpr Field page_number{4, 28};
    static constexpr std::uint32_t size = 4;
    static constexpr std::uint64_t per_page = table_page_size / size;
    /// An entry can address only the pages below this.
    static constexpr Address reach{table_page_size << page_number.width};

    Type type = Type::Reserved;
    Address page{};

    static constexpr SgEntry decode(std::uint32_t word) {
        return {static_cast<Type>(type_bits.get(word)), Address{page_number.get(word) * table_page_size}};
    }
    constexpr std::uint32_t encode() const {
        return page_number.of(raw(page) / table_page_size) | type_bits.of(raw(type));
    }
};

/// An entry of a CATU's table. Each table maps 1 MiB, and is linked to its neighbours.
struct CatuEntry {
    static constexpr Field valid_bit{0};
    static constexpr std::uint32_t size = 8;
    static constexpr std::uint64_t pages_per_table = 256;
    static constexpr std::uint64_t bytes_per_table = pages_per_table * table_page_size;
    static constexpr std::uint64_t previous_slot = 510;
    static constexpr std::uint64_t next_slot = 511;

    bool valid = false;
    Address page{};

    static constexpr CatuEntry decode(std::uint64_t word) {
        return {valid_bit.is_set(static_cast<std::uint32_t>(word)), Address{align_down(word, table_page_size)}};
    }
    constexpr std::uint64_t encode() const { return raw(page) | valid_bit.when(valid); }
};

}  // namespace tracefab
