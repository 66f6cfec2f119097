// What QEMU calls our instruction sets and cores.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::qemu {

struct Target {
    std::string_view name;
    std::array<std::string_view, 2> newest_cpus;  ///< A QEMU need not have both.
    std::optional<std::uint32_t> silent_call{};   ///< The one system call that QEMU hides from plugins.
};

inline const Target& target_for(const Isa& isa) {
    constexpr std::uint32_t riscv_flush_icache = 259;
    static const std::map<std::string_view, Target> targets{
        // "max" also gives SIGILL for a pointer that fails authentication.
        {"aarch64", {"aarch64", {"max", "neoverse-v1"}}},
        {"rv64", {"riscv64", {"max", "rv64,v=true"}, riscv_flush_icache}}};
    return targets.at(isa.name);
}

/// Pinned, because libraries choose their code by CPU.
inline std::string_view cpu_for(const ArchitectureLevel& level) {
    static const std::map<std::string_view, std::string_view> cpus{
        {"armv8.0", "cortex-a53"},
        {"armv8.2", "cortex-a76"},
        // QEMU 7.2 has no Armv9 core. Its own cipher for pointers is many times as fast as the architecture's.
        {"armv9.0", "max,sve128=on,sme=off,pauth-impdef=on"},
        {"rv64gc", "sifive-u54"}};
    return cpus.at(level.name);
}

}  // namespace tracefab::qemu
