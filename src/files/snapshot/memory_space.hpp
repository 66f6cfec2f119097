#pragma once

#include <cstdint>

namespace tracefab {

/// An Arm core sees other memory at the same address in each of these states. They are bits, so that a dump can lie in
/// several. EL0 counts as EL1.
enum class MemorySpace : std::uint8_t {
    SecureEl1 = 0x01,
    NonSecureEl1 = 0x02,
    NonSecureEl2 = 0x04,
    El3 = 0x08,
    SecureEl2 = 0x10,
    RealmEl1 = 0x20,
    RealmEl2 = 0x40,
    Root = 0x80,

    Secure = SecureEl1 | SecureEl2 | El3,
    NonSecure = NonSecureEl1 | NonSecureEl2,
    Realm = RealmEl1 | RealmEl2,
    Any = 0xFF,
};

constexpr bool share_a_state(MemorySpace one, MemorySpace other) {
    return (static_cast<unsigned>(one) & static_cast<unsigned>(other)) != 0;
}

}  // namespace tracefab
