#pragma once

#include <cstddef>
#include <optional>

#include "host/binary_file.hpp"

namespace tracefab::decode {

/// The latest packets of an ETMv4, for a decoder that passes over those of another's turn and must then catch up.
/// They begin where a decoder can: at the start of the stream, or at a sync that has served before.
class Backlog {
public:
    /// A whole sync period, and all that follows it.
    struct LeadIn {
        ByteView period;
        ByteView rest;
    };

    void add_decoded(ByteView packets) {
        add_skipped(packets);
        decoded_ = bytes_.size();
    }
    void add_skipped(ByteView packets) { bytes_.insert(bytes_.end(), packets.begin(), packets.end()); }
    /// Call it once the decoder has caught up. All before the last `kept` bytes is forgotten.
    void keep_last(std::size_t kept) {
        bytes_.erase(bytes_.begin(), bytes_.end() - static_cast<std::ptrdiff_t>(kept));
        decoded_ = kept;
    }

    ByteView all() const { return bytes_; }
    ByteView skipped() const { return all().subspan(decoded_); }
    /// The shortest, if there is one among the skipped bytes. Damage can hide a sync from a decoder that is under way,
    /// but not from one that starts there, so one sync would not do.
    std::optional<LeadIn> lead_in() const;

private:
    Bytes bytes_;
    std::size_t decoded_ = 0;
};

}  // namespace tracefab::decode
