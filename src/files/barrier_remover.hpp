#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "files/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// Rewrites frames for a decoder that does not know the barrier. Frames pass unchanged up to the first barrier that
/// follows trace. After each such barrier, a source's bytes up to its next A-sync give way to a Discard packet.
class BarrierRemover {
public:
    void push(const Frame& frame, Bytes& out);
    /// Pads the frame that rewriting has left open.
    void flush(Bytes& out);

private:
    struct Source {
        bool awaits_sync = true;
        std::size_t zeros = 0;
    };

    void pass(TraceId id, std::uint8_t byte, Bytes& out);
    void put(TraceId id, ByteView bytes, Bytes& out);

    bool seen_trace_ = false;
    bool rewriting_ = false;
    Deformatter deformatter_;
    Formatter formatter_;
    std::array<Source, raw(last_source_id) + 1> sources_{};
};

}  // namespace tracefab
