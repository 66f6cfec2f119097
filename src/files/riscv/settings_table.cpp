#include "files/riscv/settings_table.hpp"

#include <fmt/core.h>

namespace tracefab {

std::optional<std::string> flaw_in(const riscv::TraceSettings& settings) {
    struct Limit {
        const char* what;
        std::uint32_t value;
        std::uint32_t most;
    };
    const std::array<Limit, 4> limits{{
        {"bits of SRC", settings.src_bits, settings.format == riscv::Format::NTrace ? 12U : 16U},
        {"bits of return stack depth", settings.return_stack_bits, 10},
        {"dropped address bits", settings.dropped_low_bits, 2},
        {"bytes of timestamp", settings.timestamp_bytes, 8},
    }};
    for (const Limit& limit : limits) {
        if (limit.value > limit.most) {
            return fmt::format("there can be at most {} {}, not {}", limit.most, limit.what, limit.value);
        }
    }
    if (settings.format == riscv::Format::ETrace && settings.timestamps && settings.timestamp_bytes == 0) {
        return "a timestamp needs at least one byte";
    }
    return std::nullopt;
}

}  // namespace tracefab
