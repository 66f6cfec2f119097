#pragma once

#include <cstdint>
#include <optional>

#include "software/debug/target.hpp"

namespace tracefab::debug {

/// An ADIv5 memory access port: an APB-AP on the debug bus, or an AXI-AP into the system.
class MemAp {
public:
    struct Wiring {
        Route route = Route::System;
        bool has_long_addresses = false;
        std::optional<Address> rom_table;
    };

    MemAp(Target& target, const Wiring& wiring);

    /// Nothing for a bus error.
    std::optional<std::uint32_t> read(std::uint32_t offset);
    /// False for a bus error.
    bool write(std::uint32_t offset, std::uint32_t value);

private:
    std::uint32_t read_own(std::uint32_t offset) const;
    void write_own(std::uint32_t offset, std::uint32_t value);
    void set_control(std::uint32_t value);
    /// What an access to a data register does on the bus; nothing for the other registers.
    std::optional<Transfer> transfer_through(std::uint32_t offset) const;
    void advance_after(std::uint32_t offset, const Transfer& transfer);

    Target& target_;
    Wiring wiring_;
    std::uint32_t control_ = 0;
    std::uint32_t address_low_ = 0;
    std::uint32_t address_high_ = 0;
};

}  // namespace tracefab::debug
