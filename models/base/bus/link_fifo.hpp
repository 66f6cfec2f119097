#pragma once

#include <cstdint>
#include <span>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

/// A FIFO of trace bytes and their names, which beats enter whole.
class LinkFifo {
public:
    explicit LinkFifo(std::uint32_t capacity) : capacity_(capacity) {}

    std::uint32_t size() const { return static_cast<std::uint32_t>(bytes_.size()); }
    std::uint32_t capacity() const { return capacity_; }
    bool empty() const { return bytes_.empty(); }
    std::span<const ByteRange> names() const { return names_.ranges(); }
    /// The bytes, after which Beat::widest more can be read.
    const std::uint8_t* data() const { return bytes_.begin(); }

    void push(const Beat& beat) { push(beat.data.data(), beat.names); }
    void push(const std::uint8_t* bytes, const ByteRange& names) {
        push_bytes(bytes_, bytes, names.size);
        names_.push(names);
    }
    /// Removes the oldest bytes, and passes their names to `visit`.
    template <class Visit>
    void pop(std::uint32_t count, Visit&& visit) {
        bytes_.pop(count);
        names_.pop(count, visit);
    }

private:
    std::uint32_t capacity_;
    RowQueue<std::uint8_t> bytes_;
    NameQueue names_;
};

}  // namespace tracefab
