#pragma once

#include <cstdint>
#include <memory>

#include "host/binary_file.hpp"

struct ZSTD_DCtx_s;

namespace tracefab::perf {

/// Decompresses the Zstandard stream that lies in pieces in a perf.data, a little at a time.
class Unpacker {
public:
    /// It must outlive this.
    explicit Unpacker(const FileReader& file);

    /// The next piece, which came from `position`. All before it must have been unpacked.
    void feed(Bytes piece, std::uint64_t position);
    /// Appends some more, or returns false if it needs another piece. Throws InputError if the stream is damaged, or
    /// expands beyond the limit.
    bool unpack_into(Bytes& out);
    /// Whether the pieces so far end with a whole frame.
    bool is_between_frames() const { return is_between_frames_; }

private:
    const FileReader& file_;
    std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
    Bytes piece_;
    std::size_t taken_ = 0;
    std::uint64_t position_ = 0;
    std::uint64_t room_;
    bool may_hold_more_ = false;
    bool is_between_frames_ = true;
};

}  // namespace tracefab::perf
