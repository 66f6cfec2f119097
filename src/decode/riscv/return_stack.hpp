#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::decode {

/// Mirrors an encoder's stack of return addresses. A full one loses its oldest.
class ReturnStack {
public:
    explicit ReturnStack(unsigned depth_bits) : ring_(std::size_t{1} << depth_bits) {}

    std::size_t depth() const { return depth_; }
    std::optional<Address> top() const { return depth_ != 0 ? std::optional(ring_[top_]) : std::nullopt; }

    void push(Address address) {
        top_ = (top_ + 1) & (ring_.size() - 1);
        ring_[top_] = address;
        depth_ = std::min(depth_ + 1, ring_.size());
    }
    std::optional<Address> pop() {
        const std::optional<Address> address = top();
        if (address) {
            top_ = (top_ - 1) & (ring_.size() - 1);
            --depth_;
        }
        return address;
    }
    void clear() { depth_ = 0; }

private:
    std::vector<Address> ring_;
    std::size_t top_ = 0;
    std::size_t depth_ = 0;
};

}  // namespace tracefab::decode
