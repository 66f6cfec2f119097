// Reads trace back. Memory use does not grow with the length of the trace. Missing or damaged files are an
// InputError; damage within the trace goes to the visitor.
#pragma once

#include <filesystem>
#include <span>

#include "decode/trace_visitor.hpp"
#include "files/binary_file.hpp"
#include "files/mapping.hpp"
#include "files/trace_source.hpp"

namespace tracefab::decode {

/// Decodes FOLDER/perf.data with FOLDER/symfs if it is there, else FOLDER/snapshot, else FOLDER as a snapshot.
void decode_folder(const std::filesystem::path& folder, TraceVisitor& visitor);

/// Decodes the AUX records in the order of their times. Code is as it was mapped at the latest timestamp, or, without
/// timestamps or times, at the AUX record.
void decode_perf_data(const std::filesystem::path& file, const std::filesystem::path& symfs, TraceVisitor& visitor);

void decode_snapshot(const std::filesystem::path& folder, TraceVisitor& visitor);

/// Decodes the packets of one ETMv4, without frames, as those of CPU 0.
void decode_stream(ByteView packets, const Etm4Registers& registers, std::span<const Mapping> mappings,
                   TraceVisitor& visitor);

}  // namespace tracefab::decode
