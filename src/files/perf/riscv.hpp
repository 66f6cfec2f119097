// How perf.data describes RISC-V encoders: five words for each in AUXTRACE_INFO, and the rest in attr.config.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "files/trace_source.hpp"
#include "host/binary_file.hpp"

namespace tracefab::perf {

/// Throws InputError, naming `place`, if the sources differ in something that a decoder needs from it.
std::uint64_t riscv_config(std::span<const TraceSource> sources, const std::string& place);

/// The words that follow the record's type.
void append_riscv_sources(Bytes& body, std::span<const TraceSource> sources, std::uint32_t pmu_type);
std::vector<TraceSource> take_riscv_sources(ByteCursor& body, std::uint64_t config);

}  // namespace tracefab::perf
