#include "tracefab/system/rom_table.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "tracefab/base/management.hpp"

namespace tracefab {

ParameterTable<RomTableParams> RomTableParams::table() {
    static constexpr std::array entries{
        parameter<RomTableParams, &RomTableParams::part>({.name = "part",
                                                          .unit = Unit::Hex,
                                                          .max = management::part_number.mask(),
                                                          .meaning = "Part number, which names the system"})};
    return entries;
}

RomTable::RomTable(const sc_core::sc_module_name& name, const RomTableParams& params, ClockDomain& clock)
    : Component(name, clock) {
    registers_.add(rom::entry);
    registers_.add(rom::memtype);
    management::add_ids(registers_, management::ComponentClass::RomTable, checked(this->name(), params).part);
}

bool RomTable::can_reach(Address table, Address component) {
    // In a 32-bit address space the offset wraps around, and reaches everything.
    return std::in_range<std::int32_t>(static_cast<std::int64_t>(component - table)) ||
           std::in_range<std::uint32_t>(raw(table) | raw(component));
}

void RomTable::add_entry(Address table, Address component) {
    if (entries_ == rom::entry.count || !can_reach(table, component)) {
        throw std::invalid_argument(std::string(name()) + " holds at most 960 entries, each within 2 GiB of it");
    }
    registers_[rom::entry[entries_++]] =
        rom::page_offset.of((component - table) / RegisterFile::page_size) | mask_of(rom::present, rom::wide_format);
}

}  // namespace tracefab
