// The settings of a RISC-V encoder that perf.data keeps in attr.config, and a snapshot under these names.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab {

template <class Value>
struct StoredSetting {
    const char* name;
    Field config;
    Value riscv::TraceSettings::*member;
};

inline constexpr std::array<StoredSetting<bool>, 6> stored_switches{{
    {"history", {0}, &riscv::TraceSettings::history},
    {"timestamps", {1}, &riscv::TraceSettings::timestamps},
    {"implicit_return", {2}, &riscv::TraceSettings::implicit_return},
    {"repeats", {3}, &riscv::TraceSettings::repeats},
    {"extend_address", {4}, &riscv::TraceSettings::extend_address},
    {"full_address", {5}, &riscv::TraceSettings::full_address},
}};

inline constexpr std::array<StoredSetting<std::uint32_t>, 3> stored_numbers{{
    {"return_stack_bits", {8, 4}, &riscv::TraceSettings::return_stack_bits},
    {"dropped_low_bits", {12, 2}, &riscv::TraceSettings::dropped_low_bits},
    {"timestamp_bytes", {16, 4}, &riscv::TraceSettings::timestamp_bytes},
}};

template <class Visit>
void for_each_stored_setting(Visit&& visit) {
    std::ranges::for_each(stored_switches, visit);
    std::ranges::for_each(stored_numbers, visit);
}

/// What is wrong with the settings, if no stream can be read with them.
std::optional<std::string> flaw_in(const riscv::TraceSettings& settings);

}  // namespace tracefab
