#include "tracefab/formats/translation_tables.hpp"

#include <algorithm>
#include <array>

namespace tracefab::vmsa {
namespace {

/// The fields of TCR_EL1 for one half.
struct HalfControl {
    Field size_offset;
    Field disabled;
    Field granule;
    std::array<unsigned, 4> page_bits;  ///< By granule.
};

constexpr HalfControl lower_half{{0, 6}, {7}, {14, 2}, {12, 16, 14, 12}};
constexpr HalfControl upper_half{{16, 6}, {23}, {30, 2}, {12, 14, 12, 16}};

constexpr Field entry_valid{0};
constexpr Field entry_is_table_or_page{1};
constexpr Field entry_read_only{7};
constexpr Field entry_accessed{10};

/// The top byte may be a tag.
constexpr unsigned half_bit = 55;
constexpr unsigned descriptor_bits = 3;

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
    return value & ((std::uint64_t{1} << count) - 1);
}

}  // namespace

std::optional<Regime> Regime::of(Address address, std::uint64_t control, std::uint64_t low_root,
                                 std::uint64_t high_root) {
    constexpr unsigned fewest_bits = 25;
    constexpr unsigned most_bits = 48;
    const bool is_upper = (raw(address) >> half_bit & 1U) != 0;
    const HalfControl& half = is_upper ? upper_half : lower_half;
    const auto word = static_cast<std::uint32_t>(control);
    const Regime regime{Address{align_down((is_upper ? high_root : low_root) % physical_space_size, Descriptor::size)},
                        half.page_bits.at(half.granule.get(word)),
                        std::clamp(64 - half.size_offset.get(word), fewest_bits, most_bits)};
    const bool is_inside = low_bits(is_upper ? ~raw(address) : raw(address), half_bit) >> regime.address_bits == 0;
    return is_inside && !half.disabled.is_set(word) ? std::optional(regime) : std::nullopt;
}

std::uint64_t Regime::control_as_upper_half() const {
    // The first encoding is reserved.
    const auto& sizes = upper_half.page_bits;
    return lower_half.disabled.mask() | upper_half.size_offset.of(64 - address_bits) |
           upper_half.granule.of(std::find(sizes.begin() + 1, sizes.end(), page_bits) - sizes.begin());
}

unsigned Regime::first_level() const {
    return last_level + 1 - static_cast<unsigned>(divide_up(address_bits - page_bits, page_bits - descriptor_bits));
}

unsigned Regime::bits_below(unsigned level) const {
    return page_bits + (last_level - level) * (page_bits - descriptor_bits);
}

Address Regime::entry_for(Address address, Address table, unsigned level) const {
    const std::uint64_t rest = low_bits(raw(address), address_bits) >> bits_below(level);
    return table + low_bits(rest, page_bits - descriptor_bits) * Descriptor::size;
}

Descriptor Descriptor::decode(std::uint64_t word, unsigned level, const Regime& regime) {
    constexpr unsigned largest_block_bits = 30;
    const auto flags = static_cast<std::uint32_t>(word);
    const bool is_block = !entry_is_table_or_page.is_set(flags);
    if (!entry_valid.is_set(flags) ||
        (is_block && (level == last_level || regime.bits_below(level) > largest_block_bits))) {
        return {};
    }
    const unsigned bits = is_block ? regime.bits_below(level) : regime.page_bits;
    return {is_block || level == last_level ? Kind::Leaf : Kind::Table,
            Address{word % physical_space_size >> bits << bits}, entry_accessed.is_set(flags),
            entry_read_only.is_set(flags)};
}

std::uint64_t Descriptor::encode() const {
    if (kind == Kind::Invalid) {
        return 0;
    }
    return raw(output) | mask_of(entry_valid, entry_is_table_or_page) |
           entry_accessed.when(kind == Kind::Leaf && is_accessed) | entry_read_only.when(is_read_only);
}

}  // namespace tracefab::vmsa
