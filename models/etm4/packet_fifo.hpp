#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace tracefab::etm4 {

/// Packet bytes that wait to be sent.
class PacketFifo {
public:
    /// Packets are appended to this.
    std::vector<std::uint8_t>& tail() { return bytes_; }

    std::uint32_t level() const { return static_cast<std::uint32_t>(bytes_.size() - head_); }
    /// How many bytes have ever entered, and left.
    std::uint64_t produced() const { return erased_ + bytes_.size(); }
    std::uint64_t sent() const { return erased_ + head_; }

    void pop_into(std::span<std::uint8_t> out) {
        constexpr std::size_t compaction_distance = 4096;
        std::memcpy(out.data(), &bytes_[head_], out.size());
        head_ += out.size();
        if (head_ >= compaction_distance && head_ >= level()) {
            bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(head_));
            erased_ += head_;
            head_ = 0;
        }
    }

private:
    std::vector<std::uint8_t> bytes_;
    std::size_t head_ = 0;
    std::uint64_t erased_ = 0;
};

}  // namespace tracefab::etm4
