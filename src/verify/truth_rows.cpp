#include "verify/truth_rows.hpp"

#include <algorithm>

#include "verify/gap_finder.hpp"

namespace tracefab::verify {
namespace {

constexpr std::string_view delivered_fate = "delivered";
constexpr std::string_view unasked_fate = "filtered";

/// Moves `next` on to the first stretch that ends after `number`, and returns that.
template <class Stretch>
std::optional<Stretch> stretch_from(const SpilledList<Stretch>& list, std::size_t& next, std::uint64_t number) {
    while (next != list.size() && list[next].end <= number) {
        ++next;
    }
    return next != list.size() ? std::optional(list[next]) : std::nullopt;
}

}  // namespace

std::optional<TruthRow> TruthRows::next() {
    while (done_ == block_.count) {
        if (next_block_ == log_.blocks.size()) {
            return std::nullopt;
        }
        block_ = log_.blocks[next_block_++];
        done_ = 0;
    }
    const std::uint32_t first = done_;
    Part part = next_part();
    const std::string_view fate = part.fate;
    for (pass(part); done_ != block_.count && (part = next_part()).fate == fate;) {
        pass(part);
    }
    const Block block{.start = block_.start, .short_mask = block_.short_mask};
    return TruthRow{block_.task, block.address_of(first), block.address_of(done_), done_ - first, block_.time, fate};
}

TruthRows::Part TruthRows::next_part() {
    std::uint64_t most = block_.count - done_;
    if (log_.hidden && log_.hidden->total() != hidden_) {
        const std::uint64_t number = retired_ - hidden_;
        if (const std::uint64_t ahead = log_.hidden->total_before(number) - hidden_; ahead != 0) {
            return {std::min(most, ahead), untraced_fate(), true};
        }
        most = log_.hidden->total_before(number + most - 1) == hidden_ ? most : 1;
    }
    return block_.is_excluded ? Part{most, untraced_fate()} : next_counted_part(most);
}

TruthRows::Part TruthRows::next_counted_part(std::uint64_t most) {
    while (!spans_.empty() && spans_.front().first + spans_.front().count <= position_) {
        spans_ = spans_.subspan(1);
    }
    if (!spans_.empty()) {
        const FateSpan& span = spans_.front();
        if (span.first <= position_) {
            return {std::min(most, span.first + span.count - position_),
                    span.cause != nullptr ? span.cause->name : delivered_fate};
        }
        most = std::min(most, span.first - position_);
    }
    if (const auto dropped = stretch_from(log_.dropped, next_dropped_, position_)) {
        if (dropped->first <= position_) {
            return {std::min(most, dropped->end - position_), cause_without_span(Coverage::Traced).name};
        }
        most = std::min(most, dropped->first - position_);
    }
    return {most, untraced_fate()};
}

std::string_view TruthRows::untraced_fate() {
    const auto untraced = stretch_from(log_.untraced, next_untraced_, retired_);
    return untraced && untraced->first <= retired_ ? cause_without_span(untraced->coverage).name : unasked_fate;
}

void TruthRows::pass(const Part& part) {
    done_ += static_cast<std::uint32_t>(part.count);
    retired_ += part.count;
    hidden_ += part.is_hidden ? part.count : 0;
    position_ += part.is_hidden || block_.is_excluded ? 0 : part.count;
}

}  // namespace tracefab::verify
