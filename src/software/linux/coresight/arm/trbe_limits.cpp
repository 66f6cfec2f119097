#include "software/linux/coresight/arm/trbe_limits.hpp"

#include <algorithm>

namespace tracefab::os {

std::optional<std::uint64_t> TrbeLimits::find() {
    if (handles_.overwrite()) {
        return space().buffer.size;
    }
    std::optional<std::uint64_t> limit = nearest_limit();
    for (; limit && *limit - head() < terms_.least_size; limit = nearest_limit()) {
        pad(*limit - head());
    }
    return limit;
}

std::optional<std::uint64_t> TrbeLimits::nearest_limit() {
    const std::uint64_t ring = space().buffer.size;
    pad(std::min(round_up(head(), terms_.alignment) - head(), space().size));
    if (space().size == 0) {
        return std::nullopt;
    }
    const std::uint64_t tail = space().end() % ring;
    std::uint64_t limit = head() < tail ? round_down(tail, terms_.page_size) : ring;
    // The interrupt at the limit is the kernel's only chance to wake the tool.
    if (const std::uint64_t mark = handles_.wake_mark(cpu_); mark < space().end() && head() <= mark % ring) {
        limit = std::min(limit, round_up(mark % ring, terms_.page_size));
    }
    if (limit > head()) {
        return limit;
    }
    pad(space().size);
    return std::nullopt;
}

void TrbeLimits::pad(std::uint64_t bytes) {
    if (bytes != 0) {
        memory_.pad(space().part(0, bytes));
        handles_.skip(cpu_, bytes);
    }
}

}  // namespace tracefab::os
