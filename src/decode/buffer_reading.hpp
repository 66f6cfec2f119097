// What the decoders of ETMv4 and of RISC-V buffers share.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "host/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::decode {

/// Calls `take` with the next `size` bytes of the file. If they are whole frames, so is each piece.
template <class Take>
void read_in_pieces(FileReader& file, std::uint64_t size, Take&& take) {
    constexpr std::uint64_t piece_size = 256 * frame_size;
    for (std::uint64_t left = size; left != 0;) {
        const Bytes piece = file.read(std::min(left, piece_size));
        left -= piece.size();
        take(ByteView(piece));
    }
}

inline std::string partial_frame_error(const FileReader& file) {
    return file.error("the buffer ends in part of a frame").what();
}

inline std::string unknown_id_error(TraceId id) {
    return fmt::format("no tracer is described for the bytes with trace ID {:#04x}", raw(id));
}

}  // namespace tracefab::decode
