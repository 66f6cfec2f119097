#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace tracefab {

/// Packet bytes that wait to be sent.
class PacketFifo {
public:
    /// Packets are appended to this.
    std::vector<std::uint8_t>& tail() { return bytes_; }

    /// How many bytes have ever entered, and left.
    std::uint64_t produced() const { return erased_ + bytes_.size(); }
    std::uint64_t sent() const { return erased_ + head_; }

    /// May fill the rest of `out` with later bytes, since a copy of a fixed size is the faster.
    template <std::size_t Size>
    void pop_into(std::array<std::uint8_t, Size>& out, std::size_t count) {
        if (head_ + Size <= bytes_.size()) [[likely]] {
            std::memcpy(out.data(), &bytes_[head_], Size);
        } else {
            std::memcpy(out.data(), &bytes_[head_], count);
        }
        head_ += count;
    }

    /// Removes the oldest bytes, and copies them to `out`.
    void pop_into(std::uint8_t* out, std::size_t count) {
        std::memcpy(out, bytes_.data() + head_, count);
        head_ += count;
    }

    /// Takes back the bytes from offset `produced` on. Those that were sent must be appended again before any other
    /// call.
    void rewind(std::uint64_t produced) { bytes_.resize(produced - erased_); }
    /// Frees the bytes that were sent, which can then not be rewound. Returns false if that is not yet worth it.
    bool compact() {
        constexpr std::size_t compaction_distance = 4096;
        if (head_ < compaction_distance || head_ < bytes_.size() - head_) {
            return false;
        }
        bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(head_));
        erased_ += std::exchange(head_, 0);
        return true;
    }

private:
    std::vector<std::uint8_t> bytes_;
    std::size_t head_ = 0;
    std::uint64_t erased_ = 0;
};

}  // namespace tracefab
