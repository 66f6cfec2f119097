#include "tracefab/base/ledger/copies.hpp"

namespace tracefab {

std::size_t Copies::split_at(std::uint64_t offset) {
    auto run = std::partition_point(runs_.begin(), runs_.end(), [offset](const Run& r) { return r.end <= offset; });
    if (run != runs_.end() && run->begin < offset) {
        Run front = *run;
        front.end = offset;
        run->begin = offset;
        run = runs_.insert(run, front) + 1;
    }
    return run - runs_.begin();
}

std::optional<std::uint64_t> Copies::reach(std::uint64_t begin, std::uint64_t end) const {
    for (auto run = std::ranges::upper_bound(runs_, begin, {}, &Run::end); begin < end; begin = (run++)->end) {
        if (run == runs_.end() || run->begin > begin) {
            return std::nullopt;
        }
    }
    return begin;
}

bool Copies::has_any(std::uint64_t begin, std::uint64_t end) const {
    const auto run = std::ranges::upper_bound(runs_, begin, {}, &Run::end);
    return run != runs_.end() && run->begin < end;
}

void Copies::tidy(std::size_t first, std::size_t last) {
    const auto stop = runs_.begin() + static_cast<std::ptrdiff_t>(std::min(last + 1, runs_.size()));
    auto kept = runs_.begin() + static_cast<std::ptrdiff_t>(first);
    for (auto run = kept; run != stop; ++run) {
        if (run->copies == 0) {
            continue;
        }
        if (kept != runs_.begin() && joins(kept[-1], *run)) {
            kept[-1].end = run->end;
        } else {
            *kept++ = *run;
        }
    }
    runs_.erase(kept, stop);
}

}  // namespace tracefab
