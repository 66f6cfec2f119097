// The Armv9 cores that are modelled, and the published errata of their TRBEs.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::armv9 {

enum class Core : std::uint8_t {
    NeoverseN2,
    NeoverseV2,
    CortexA510,
    CortexA520,
    CortexA710,
    CortexA720,
    CortexX2,
    CortexX4,
};

/// In the order of Core.
inline constexpr std::array<std::string_view, 8> core_names{"neoverse-n2", "neoverse-v2", "cortex-a510", "cortex-a520",
                                                            "cortex-a710", "cortex-a720", "cortex-x2",   "cortex-x4"};

/// Arm's rXpY, as 0xXY.
enum class Revision : std::uint8_t {};

inline constexpr Field major_revision{4, 4};
inline constexpr Field minor_revision{0, 4};

/// The value of MIDR_EL1.
constexpr std::uint32_t main_id(Core core, Revision revision) {
    constexpr std::array<std::uint32_t, core_names.size()> parts{0xD49, 0xD4F, 0xD46, 0xD80,
                                                                 0xD47, 0xD81, 0xD48, 0xD82};
    constexpr std::uint32_t made_by_arm = 0x410F'0000;
    constexpr Field variant{20, 4};
    constexpr Field part{4, 12};
    return made_by_arm | variant.of(major_revision.get(raw(revision))) | part.of(parts[raw(core)]) |
           minor_revision.of(raw(revision));
}

struct TrbeErrata {
    bool overwrite = false;       ///< Once full, it writes more trace at the base.
    bool out_of_range = false;    ///< Once full, it writes more trace past the limit.
    bool tsb_failure = false;     ///< One TSB CSYNC is not enough.
    bool ignored_writes = false;  ///< Its registers take no writes just after a disable.
    bool early_change = false;    ///< A change of TRFCR just after an enable corrupts trace.
    bool corrupt_data = false;

    /// How much the first two write.
    static constexpr std::uint32_t overwrite_size = 256;
    static constexpr std::uint32_t out_of_range_size = 64;
};

/// Of the revisions for which Linux works round them.
constexpr TrbeErrata errata_of(Core core, Revision revision) {
    const auto is_up_to = [&](Core affected, std::uint8_t last) { return core == affected && raw(revision) <= last; };
    const bool is_n2_or_a710 = core == Core::NeoverseN2 || core == Core::CortexA710;
    const bool overruns = is_n2_or_a710 || is_up_to(Core::CortexX2, 0x20);
    return {.overwrite = overruns,
            .out_of_range = overruns,
            .tsb_failure = is_n2_or_a710,
            .ignored_writes = is_up_to(Core::CortexA510, 0x02),
            .early_change = is_up_to(Core::CortexA510, 0x02),
            .corrupt_data = is_up_to(Core::CortexA510, 0x01)};
}

}  // namespace tracefab::armv9
