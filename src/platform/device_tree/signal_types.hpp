// The values of `arm,trig-in-types` and `arm,trig-out-types`, which say what is at the far end of a CTI's wire.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tracefab::dt {

struct SignalType {
    std::uint32_t number;
    std::string_view pin;  ///< Pins that have a number share a type, and a tree lists them in order.

    constexpr bool is_of(std::string_view name) const { return name.starts_with(pin); }
};

inline constexpr std::uint32_t generic_signal = 0;
inline constexpr std::array<SignalType, 6> signal_types{
    {{10, "extout"}, {11, "extin"}, {12, "full"}, {13, "acqcomp"}, {15, "flushin"}, {16, "trigin"}}};

}  // namespace tracefab::dt
