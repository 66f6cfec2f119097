#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/page_tables.hpp"

namespace tracefab {

/// A CATU's place in its chain of tables. Pages are numbered from the input address. It knows no bus.
class CatuWalk {
public:
    explicit CatuWalk(Address first_table = {}) : first_table_(first_table), table_(first_table) {}

    /// The next word to read on the way to `page`: its entry, or a link towards its table.
    Address step_towards(std::uint64_t page) {
        const std::uint64_t wanted = page / CatuEntry::pages_per_table;
        if (wanted == 0) {
            *this = CatuWalk(first_table_);
        }
        const std::uint64_t link = wanted > number_ ? CatuEntry::next_slot : CatuEntry::previous_slot;
        return table_ + (wanted == number_ ? page % CatuEntry::pages_per_table : link) * CatuEntry::size;
    }

    /// Takes that word. Returns the page's entry, which may be invalid, or nothing if there is further to go.
    std::optional<CatuEntry> take(std::uint64_t page, std::uint64_t word) {
        const std::uint64_t wanted = page / CatuEntry::pages_per_table;
        const CatuEntry entry = CatuEntry::decode(word);
        if (wanted == number_ || !entry.valid) {
            return entry;
        }
        table_ = entry.page;
        number_ = wanted > number_ ? number_ + 1 : number_ - 1;
        return std::nullopt;
    }

private:
    Address first_table_;
    Address table_;
    std::uint64_t number_ = 0;
};

}  // namespace tracefab
