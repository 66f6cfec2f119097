#pragma once

#include <cstdint>

#include "host/binary_file.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::decode {

/// Counts the bytes before a stream's first A-sync, which OpenCSD drops without a word. Padding at the start is no
/// loss.
class SyncSearch {
public:
    /// Returns the count if the search ends among these packets, and else 0.
    std::uint64_t take(ByteView packets) {
        constexpr std::uint8_t ignore_packet = 0x70;
        constexpr std::uint64_t zeros_of_sync = etm4::alignment_sync.size() - 1;
        for (; !has_ended_ && !packets.empty(); packets = packets.subspan(1)) {
            const std::uint8_t byte = packets.front();
            if (byte == etm4::alignment_sync.back() && zeros_ >= zeros_of_sync) {
                has_ended_ = true;
                return bytes_ != 0 ? bytes_ - zeros_of_sync : 0;
            }
            zeros_ = byte == 0 ? zeros_ + 1 : 0;
            bytes_ += bytes_ != 0 || (byte != 0 && byte != ignore_packet) ? 1 : 0;
        }
        return 0;
    }
    /// Returns the count if the stream had no sync, and else 0. The next packets are of another stream.
    std::uint64_t finish() {
        const std::uint64_t count = has_ended_ ? 0 : bytes_;
        *this = {};
        return count;
    }

private:
    std::uint64_t bytes_ = 0;
    std::uint64_t zeros_ = 0;  ///< In a row.
    bool has_ended_ = false;
};

}  // namespace tracefab::decode
