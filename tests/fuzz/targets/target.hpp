// The parsers that the fuzzer can be aimed at.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracefab::fuzz {

using Texts = std::vector<std::string>;

struct Target {
    /// Tells the fuzzer how to change an input without breaking its outer form.
    enum class Shape : std::uint8_t { Plain, Json, Parts };

    std::string_view name;
    Shape shape = Shape::Plain;
    /// Inputs that the parser accepts.
    Texts (*seeds)() = nullptr;
    /// Returns, or refuses the input with an InputError. Anything else is a finding.
    void (*attempt)(std::string_view input) = nullptr;
};

/// The most exposed first.
std::vector<Target> all_targets();

Target recording_target();
Target replay_target();
Target perf_data_target();
Target snapshot_target();
Target device_tree_target();
Target platform_target();
Target config_target();
Target workload_script_target();
Target register_script_target();
Target json_target();
Target elf_target();
Target session_target();
Target sweep_target();
Target quantity_target();
Target debugger_target();
Target listing_target();
Target riscv_decoder_target();
Target csv_log_target();
Target tarmac_log_target();
Target trace_import_target();

}  // namespace tracefab::fuzz
