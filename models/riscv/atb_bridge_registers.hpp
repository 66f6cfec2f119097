// The registers of the Trace Control Interface's ATB bridge.
#pragma once

#include "tracefab/riscv/control.hpp"

namespace tracefab::riscv {

/// A field of trAtbBridgeControl.
inline constexpr Field bridge_id{8, 7};

// clang-format off
inline constexpr Register bridge_control{.name = "trAtbBridgeControl", .offset = 0x000, .writable = mask_of(active, enable, bridge_id), .meaning = "Active, Enable, Empty and the ATB ID", .dumped = true};
inline constexpr Register bridge_impl{.name = "trAtbBridgeImpl", .offset = 0x004, .access = Access::ReadOnly, .reset = implementation_of(ComponentKind::AtbBridge), .meaning = "Version and type"};
// clang-format on

}  // namespace tracefab::riscv
