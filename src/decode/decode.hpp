// Reads trace back. Memory use does not grow with the length of the trace. Missing or damaged files are an
// InputError, unless the visitor asks for their intact part; damage within the trace goes to the visitor.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "decode/trace_visitor.hpp"
#include "files/elf/mapping.hpp"
#include "files/trace_source.hpp"
#include "host/binary_file.hpp"

namespace tracefab::decode {

/// Decodes a perf.data; or of a folder, its perf.data if it has one, else its snapshot/, else itself as a snapshot.
/// Unless `symfs` is given, the images of a perf.data are in the folder symfs beside it, or else in
/// simpleperf's binary_cache. With `buffer`, it decodes only the snapshot's buffer of that name.
void decode_folder(const std::filesystem::path& folder, TraceVisitor& visitor,
                   const std::optional<std::filesystem::path>& symfs = std::nullopt,
                   const std::optional<std::string>& buffer = std::nullopt);

/// Decodes the AUX records in the order of their times. Code is as it was mapped at the latest timestamp, or, without
/// timestamps on the kernel's clock, at the AUX record. `recording` is the file, or the folder that --kcore makes.
void decode_perf_data(const std::filesystem::path& recording, const std::filesystem::path& symfs,
                      TraceVisitor& visitor);

/// Decodes the buffer of that name, or else each in the order of their list.
void decode_snapshot(const std::filesystem::path& folder, TraceVisitor& visitor,
                     const std::optional<std::string>& buffer = std::nullopt);

/// Decodes the packets of one ETMv4, without frames, as those of CPU 0.
void decode_stream(ByteView packets, const Etm4Registers& registers, std::span<const Mapping> mappings,
                   TraceVisitor& visitor);

struct StreamOptions {
    /// The stream may begin and end anywhere, as after a wrap. If not, one that is cut is in error.
    bool partial = false;
    std::optional<std::uint32_t> only_src;
    std::optional<TaskId> task;  ///< In place of the contexts in the trace.
    /// E-Trace with full addresses drops no low bit, if only that puts its first address in the code.
    bool infer_low_bits = false;
    bool skip_unknown = false;  ///< N-Trace's vendor and reserved messages are known not to bear on the path.
    bool is_rv32 = false;
    /// The width of the encoder's addresses. On RV64 their top bit fills those above it.
    unsigned address_bits = 64;
    /// N-Trace of SiFive's encoders: a relative timestamp is an XOR, and they have messages of their own.
    bool is_sifive = false;
    unsigned timestamp_bits = 64;  ///< The width of N-Trace's counter, which may wrap once between two timestamps.
};

/// Decodes RISC-V trace without frames. Each SRC is the CPU of that number, whatever `settings.src_id` is. Leaving the
/// mappings is an error too. Throws InputError if the settings are impossible.
void decode_stream(ByteView trace, const riscv::TraceSettings& settings, std::span<const Mapping> mappings,
                   TraceVisitor& visitor, const StreamOptions& options = {});
void decode_file(const std::filesystem::path& file, const riscv::TraceSettings& settings,
                 std::span<const Mapping> mappings, TraceVisitor& visitor, const StreamOptions& options = {});

}  // namespace tracefab::decode
