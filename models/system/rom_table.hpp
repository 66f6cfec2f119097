#pragma once

#include <cstdint>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

namespace rom {

inline constexpr Field present{0};
inline constexpr Field wide_format{1};
inline constexpr Field page_offset{12, 20};

// clang-format off
inline constexpr Register entry{.name = "ROMENTRY", .offset = 0x000, .access = Access::ReadOnly, .count = 960, .meaning = "Signed offsets of components; zero after the last"};
inline constexpr Register memtype{.name = "MEMTYPE", .offset = 0xFCC, .access = Access::ReadOnly, .meaning = "Zero: no system memory on this bus"};
// clang-format on

}  // namespace rom

struct RomTableParams {
    std::uint32_t part = 0x4A1;

    static ParameterTable<RomTableParams> table();
};

/// The list from which a debugger discovers components.
class RomTable final : public Component {
public:
    RomTable(const sc_core::sc_module_name& name, const RomTableParams& params, ClockDomain& clock);

    /// Whether an entry can point from a table at one address to a component at the other.
    static bool can_reach(Address table, Address component);
    /// Throws std::invalid_argument if the table is full or the component is out of reach.
    void add_entry(Address table, Address component);

    RegisterFile* registers() override { return &registers_; }

private:
    Cycle tick(Cycle /*cycle*/) override { return asleep; }

    RegisterFile registers_{*this};
    unsigned entries_ = 0;
};

}  // namespace tracefab
