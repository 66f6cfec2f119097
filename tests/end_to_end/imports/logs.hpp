// Logs for the tests of imports.
#pragma once

#include <fmt/core.h>

#include <sstream>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

using Catch::Matchers::Contains;

inline constexpr std::uint32_t a64_nop = 0xD503201F;
inline constexpr std::uint32_t a64_br = 0xD61F0000;
inline constexpr std::uint32_t a64_svc = 0xD4000001;
inline constexpr std::uint32_t a64_eret = 0xD69F03E0;

inline std::string tarmac_line(std::uint64_t cycle, std::uint64_t address, std::uint32_t opcode, unsigned cpu = 0) {
    return fmt::format("{} clk cpu{} IT (1) {:08x} {:08x} O EL0t_n : X\n", cycle, cpu, address, opcode);
}

/// Writes the log, and imports it as log.tfr. tracefab must exit with `status`.
inline CommandResult import_log(const Workspace& work, const std::string& log, const std::string& options = "",
                                int status = 0) {
    write_file(work / "log", log);
    CommandResult result = work.tracefab("capture -o log.tfr --from log " + options);
    INFO(result.err);
    REQUIRE(result.status == status);
    return result;
}

/// The hexadecimal numbers that a command prints.
inline Addresses addresses_from(const Workspace& work, const std::string& command) {
    std::istringstream text(work.shell(command).out);
    Addresses all;
    for (std::uint64_t address = 0; text >> std::hex >> address;) {
        all.push_back(address);
    }
    return all;
}

}  // namespace tracefab::test
