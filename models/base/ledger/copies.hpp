#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/base/ledger/loss.hpp"

namespace tracefab {

/// How many copies exist of each byte of one encoder. Bytes with none left are forgotten.
class Copies {
public:
    struct Run {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        std::uint32_t copies = 1;
        bool delivered = false;
        std::optional<Loss> telling_loss;  ///< The weightiest way in which an earlier copy went.

        std::uint64_t size() const { return end - begin; }
    };

    /// Adds new bytes, which follow all others, with one copy each.
    void create(std::uint64_t begin, std::uint64_t end) {
        if (!runs_.empty() && joins(runs_.back(), {begin, end})) {
            runs_.back().end = end;
        } else {
            runs_.push_back({begin, end});
        }
    }

    /// Lets `change` edit the runs that make up [begin, end). Returns false if some of those bytes have no copy.
    template <class Change>
    bool update(std::uint64_t begin, std::uint64_t end, Change&& change) {
        const std::size_t first = split_at(begin);
        const std::size_t last = split_at(end);
        std::uint64_t found = 0;
        for (std::size_t index = first; index < last; ++index) {
            found += runs_[index].size();
            change(runs_[index]);
        }
        tidy(first, last);
        return found == end - begin;
    }

    /// If all of [begin, end) have a copy: an offset, at or after `end`, up to which all have one.
    std::optional<std::uint64_t> reach(std::uint64_t begin, std::uint64_t end) const;
    bool has_any(std::uint64_t begin, std::uint64_t end) const;
    bool empty() const { return runs_.empty(); }

private:
    static bool joins(const Run& run, const Run& next) {
        return run.end == next.begin && run.copies == next.copies && run.delivered == next.delivered &&
               run.telling_loss == next.telling_loss;
    }
    /// Makes `offset` a boundary, and returns the index of the first run at or after it.
    std::size_t split_at(std::uint64_t offset);
    /// Drops and merges runs in and beside [first, last).
    void tidy(std::size_t first, std::size_t last);

    std::vector<Run> runs_;
};

}  // namespace tracefab
