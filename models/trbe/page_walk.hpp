#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/translation_tables.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::trbe {

/// What a TRBE was told of translation when it was enabled.
struct TranslationSetup {
    bool is_physical = true;
    std::uint64_t control = 0;
    std::uint64_t low_root = 0;
    std::uint64_t high_root = 0;
};

/// The translation of one granule at a time, for a write. It keeps its last table, so the granules that follow take one
/// read each. It knows no bus.
class PageWalk {
public:
    PageWalk() = default;
    explicit PageWalk(const TranslationSetup& setup) : setup_(setup) {}

    /// Whether the granule of that address is the one that it has begun on.
    bool is_at(Address address) const { return granule_ == Address{align_down(raw(address), granule)}; }
    void begin(Address address);
    /// The descriptor to read next, until it has ended.
    std::optional<Address> wanted() const { return entry_; }
    /// Takes the word that was read, or none after a bus error.
    void take(std::optional<std::uint64_t> word);

    /// Once it has ended: the status code of its fault, if it met one.
    std::optional<std::uint32_t> fault() const { return fault_; }
    bool translates(Address address) const { return is_at(address) && !entry_ && !fault_; }
    Address physical(Address address) const { return output_ + raw(address) % granule; }

private:
    struct LastTable {
        std::uint64_t covers = 0;  ///< The address bits above its own.
        Address table{};
    };

    void descend_to(Address table, unsigned level);
    void fail(Fault fault);
    std::uint64_t table_number() const { return raw(*granule_) >> regime_.bits_below(vmsa::last_level - 1); }

    TranslationSetup setup_;
    vmsa::Regime regime_;
    std::optional<Address> granule_;
    unsigned level_ = 0;
    std::optional<Address> entry_;
    std::optional<std::uint32_t> fault_;
    Address output_{};
    std::optional<LastTable> last_table_;
};

}  // namespace tracefab::trbe
