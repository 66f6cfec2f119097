// Integration mode, in which software drives and senses a component's pins to find out what they are wired to.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

bool is_in_integration_mode(const RegisterFile& registers);

/// The bits of one register that a write drives onto ATB signals, and those in which a read senses them.
struct IntegrationRegister {
    Register declaration;
    std::array<std::uint32_t, 2> drives_valid{};  ///< By output.
    std::array<std::uint32_t, 2> senses_ready{};
    std::uint32_t senses_valid = 0;
    std::uint32_t drives_ready = 0;
};

namespace integration {

/// Where most registers have their ATVALID or ATREADY.
inline constexpr Field handshake{0};

// clang-format off
inline constexpr IntegrationRegister sink_ready{.declaration = {.name = "ITATBCTR2", .offset = 0xEF0, .access = Access::WriteOnly, .meaning = "Integration: drives the input's ATREADY"}, .drives_ready = handshake.mask()};
inline constexpr IntegrationRegister sink_valid{.declaration = {.name = "ITATBCTR0", .offset = 0xEF8, .access = Access::ReadOnly, .meaning = "Integration: senses the input's ATVALID"}, .senses_valid = handshake.mask()};
// clang-format on
inline constexpr std::array of_sink{sink_ready, sink_valid};

}  // namespace integration

/// A component's integration registers for ATB. Make it in the component's constructor.
///
/// The signals are worked out when a register is read, by following the links, so they cost trace nothing and never
/// become a transfer. A component without registers passes them through.
class AtbIntegration final : public sc_core::sc_object {
public:
    AtbIntegration(const Component& owner, RegisterFile& file, std::span<const IntegrationRegister> registers);

    void add(const IntegrationRegister& one);
    /// Which inputs the registers apply to; all, if it is empty.
    std::function<bool(unsigned input)> selects;

private:
    static bool is_valid(const AtbInput& input);
    static bool is_ready(const AtbOutput& output);

    bool drives_valid(const AtbOutput& output) const;
    bool drives_ready(const AtbInput& input) const;
    bool is_selected(const AtbInput& input) const;
    std::uint32_t sense(const IntegrationRegister& one) const;

    const Component& owner_;
    RegisterFile& file_;
    std::vector<IntegrationRegister> registers_;
};

}  // namespace tracefab
