// The registers that every CoreSight component has at the top of its page.
#pragma once

#include <cstdint>

#include "tracefab/base/registers/register.hpp"

namespace tracefab {

class RegisterFile;

namespace management {

inline constexpr Field integration_mode{0};
inline constexpr Field claim_tags{0, 4};
inline constexpr Field claim_external{0};
inline constexpr Field claim_self_hosted{1};
inline constexpr Field lock_exists{0};
inline constexpr Field lock_closed{1};
inline constexpr Field non_secure_invasive{0, 2};
inline constexpr Field non_secure_non_invasive{2, 2};
inline constexpr Field secure_invasive{4, 2};
inline constexpr Field secure_non_invasive{6, 2};
inline constexpr std::uint32_t debug_allowed = 3;
inline constexpr std::uint32_t unlock_key = 0xC5ACCE55;

// clang-format off
inline constexpr Register itctrl{.name = "ITCTRL", .offset = 0xF00, .writable = integration_mode.mask(), .meaning = "Integration mode, in which the IT registers work"};
inline constexpr Register claimset{.name = "CLAIMSET", .offset = 0xFA0, .reset = claim_tags.mask(), .writable = 0, .meaning = "Sets claim tags; reads which exist"};
inline constexpr Register claimclr{.name = "CLAIMCLR", .offset = 0xFA4, .writable = 0, .meaning = "Clears claim tags; reads which are set"};
inline constexpr Register devaff0{.name = "DEVAFF0", .offset = 0xFA8, .access = Access::ReadOnly, .meaning = "MPIDR of the associated core"};
inline constexpr Register lar{.name = "LAR", .offset = 0xFB0, .access = Access::WriteOnly, .meaning = "0xC5ACCE55 unlocks; anything else locks"};
inline constexpr Register lsr{.name = "LSR", .offset = 0xFB4, .access = Access::ReadOnly, .meaning = "Lock status"};
inline constexpr Register authstatus{.name = "AUTHSTATUS", .offset = 0xFB8, .access = Access::ReadOnly, .meaning = "Debug permissions"};
inline constexpr Register devarch{.name = "DEVARCH", .offset = 0xFBC, .access = Access::ReadOnly, .meaning = "Architecture"};
inline constexpr Register devid{.name = "DEVID", .offset = 0xFC8, .access = Access::ReadOnly, .meaning = "Configuration"};
inline constexpr std::uint32_t buffer_sink_type = 0x21;  ///< In DEVTYPE.
inline constexpr Register devtype{.name = "DEVTYPE", .offset = 0xFCC, .access = Access::ReadOnly, .meaning = "Kind of device"};
inline constexpr Register pidr4{.name = "PIDR4", .offset = 0xFD0, .access = Access::ReadOnly, .reset = 0x04, .meaning = "Designer continuation code and size"};
inline constexpr Register pidr{.name = "PIDR", .offset = 0xFE0, .access = Access::ReadOnly, .count = 4, .meaning = "Part, designer and revision, a byte each"};
inline constexpr Register cidr{.name = "CIDR", .offset = 0xFF0, .access = Access::ReadOnly, .count = 4, .meaning = "Preamble and class, a byte each"};
// clang-format on

/// Fields of the words that PIDR0-3 and CIDR0-3 spell.
inline constexpr Field id_byte{0, 8};
inline constexpr Field part_number{0, 12};
inline constexpr Field designer{12, 8};
inline constexpr Field revision{20, 4};
inline constexpr Field component_class{12, 4};

enum class ComponentClass : std::uint8_t { RomTable = 0x1, CoreSight = 0x9, PrimeCell = 0xF };

struct Identity {
    std::uint32_t part = 0;
    std::uint32_t revision = 0;
    std::uint32_t devtype = 0;
    std::uint32_t devid = 0;
    std::uint32_t devarch = 0;
    std::uint32_t affinity = 0;
    std::uint32_t authstatus = 0;
    bool has_lock = true;
};

void add_claim_tags(RegisterFile& registers);

/// Adds PIDR and CIDR alone, for the classes that have nothing more.
void add_ids(RegisterFile& registers, ComponentClass kind, std::uint32_t part, std::uint32_t part_revision = 0);

/// Adds the IDs, the claim tags and the software lock, which starts closed.
void add_all(RegisterFile& registers, const Identity& identity);

}  // namespace management
}  // namespace tracefab
