// The simulated board, as the client of a server reaches it.
#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/types.hpp"

namespace tracefab::debug {

enum class Route : std::uint8_t {
    System,    ///< Registers and memory, as software sees them.
    DebugBus,  ///< Registers only, as an external debugger sees them: past the software locks.
};

struct Transfer {
    Route route = Route::System;
    Address address{};
    unsigned bytes = 4;  ///< 1, 2, 4 or 8, of which the address is a multiple.
};

class Target {
public:
    virtual ~Target() = default;

    /// Nothing for a bus error.
    virtual std::optional<std::uint64_t> read(const Transfer& transfer) = 0;
    /// False for a bus error.
    virtual bool write(const Transfer& transfer, std::uint64_t value) = 0;
    /// Lets simulated time pass.
    virtual void pass(Time duration) = 0;
};

}  // namespace tracefab::debug
