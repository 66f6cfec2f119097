// The two registers that every component of the Trace Control Interface has.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::riscv {

/// Fields of the control register, at offset 0.
inline constexpr Field active{0};  ///< While it is 0 the component is held in reset.
inline constexpr Field enable{1};
inline constexpr Field empty{3};

/// Fields of the implementation register, at offset 4.
inline constexpr Field version_major{0, 4};
inline constexpr Field version_minor{4, 4};
inline constexpr Field component_type{8, 4};

enum class ComponentKind : std::uint8_t { Encoder = 0x1, Funnel = 0x8, RamSink = 0x9, AtbBridge = 0xE };

constexpr std::uint32_t implementation_of(ComponentKind kind) {
    return version_major.of(1) | component_type.of(static_cast<std::uint32_t>(kind));
}

/// Those two for software that does not care which component it has.
inline constexpr Register any_control{.name = "Control", .offset = 0x000};
inline constexpr Register any_impl{.name = "Impl", .offset = 0x004, .access = Access::ReadOnly};

}  // namespace tracefab::riscv
