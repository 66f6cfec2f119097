#pragma once

#include <cstdint>
#include <span>

#include "tracefab/base/ledger/byte_names.hpp"

namespace tracefab {

/// Goes once through a sequence of names, which must outlive it.
class NameReader {
public:
    explicit NameReader(std::span<const ByteRange> ranges) : next_(ranges.data()), end_(next_ + ranges.size()) {}

    /// Passes the names of the next `count` bytes to `visit`, as far as there are any.
    template <class Visit>
    void read(std::uint32_t count, Visit&& visit) {
        while (count != 0 && next_ != end_) {
            ByteRange taken = next_->part(used_, next_->size - used_);
            if (taken.size <= count) [[likely]] {
                used_ = 0;
                ++next_;
            } else {
                taken.size = count;
                used_ += count;
            }
            count -= taken.size;
            visit(taken);
        }
    }

private:
    const ByteRange* next_;
    const ByteRange* end_;
    std::uint32_t used_ = 0;  ///< Of the next range.
};

}  // namespace tracefab
