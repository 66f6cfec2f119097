#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

/// A FIFO of trace bytes and their names, which beats enter whole.
class LinkFifo {
public:
    explicit LinkFifo(std::uint32_t capacity) : capacity_(capacity), bytes_(slack * capacity + Beat::widest) {}

    std::uint32_t size() const { return end_ - oldest_; }
    bool empty() const { return end_ == oldest_; }
    bool has_room_for(const Beat& beat) const { return size() + beat.size() <= capacity_; }
    std::span<const ByteRange> names() const { return names_.ranges(); }
    /// The oldest bytes. Beat::widest of them can always be read, whatever the size.
    const std::uint8_t* data() const { return &bytes_[oldest_]; }

    void push(const Beat& beat) {
        if (end_ + beat.size() > slack * capacity_) [[unlikely]] {
            std::memmove(bytes_.data(), data(), size());
            end_ = size();
            oldest_ = 0;
        }
        std::memcpy(&bytes_[end_], beat.data.data(), Beat::widest);
        end_ += beat.size();
        names_.push(beat.names);
    }
    /// Removes the oldest bytes, and passes their names to `visit`.
    template <class Visit>
    void pop(std::uint32_t count, Visit&& visit) {
        oldest_ += count;
        names_.pop(count, visit);
    }

private:
    /// The bytes lie in a row, so that each copy is of a fixed size. With more slack they move back less often.
    static constexpr std::uint32_t slack = 4;

    std::uint32_t capacity_;
    std::vector<std::uint8_t> bytes_;
    std::uint32_t oldest_ = 0;
    std::uint32_t end_ = 0;
    NameQueue names_;
};

}  // namespace tracefab
