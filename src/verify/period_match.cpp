#include "verify/period_match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tracefab::verify {
namespace {

/// So many instructions tell one place from all others, as well as more would.
constexpr std::size_t telling_steps = 4096;
/// Each reads the rest of the period, so nonsense would take quadratic time.
constexpr unsigned most_vain_searches = 64;

/// How many of their first instructions have the same addresses.
std::uint32_t common_start(const Block& one, const Block& other) {
    if (one.start != other.start) {
        return 0;
    }
    // The first instruction whose size differs is still in the right place.
    const std::uint64_t differing = one.short_mask ^ other.short_mask;
    const std::uint32_t alike = differing != 0 ? std::countr_zero(differing) + 1 : UINT32_MAX;
    return std::min({one.count, other.count, alike});
}

}  // namespace

void PeriodMatch::take(const decode::InstructionRange& range) {
    for (Block rest{.start = range.start, .short_mask = range.short_mask, .count = range.count}; rest.count != 0;) {
        std::uint32_t taken = has_place_ ? take_next(rest, range.where.task) : 0;
        if (taken == 0) {
            taken = take_astray(rest);
        }
        basis_ = Basis::Code;
        if (taken == rest.count) {
            break;
        }
        rest.split_front(taken);
    }
    if (range.last >= BranchKind::IndirectJump) {
        basis_ = terms_.trusts_targets ? Basis::Given : Basis::ReturnStack;
    }
}

Block PeriodMatch::ran_next() {
    // A search has read on, and going back would be slow.
    if (next_ < ran_from_ + ran_.size()) {
        return {.start = ran_[next_ - ran_from_], .count = 1};
    }
    Block ran = next_ < terms_.most ? truth_.block_from(terms_.number + next_) : Block{};
    ran.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(ran.count, terms_.most - next_));
    return ran;
}

std::uint32_t PeriodMatch::take_next(const Block& decoded, TaskId task) {
    const Block ran = ran_next();
    const bool has_wrong_task =
        !terms_.may_skip && terms_.names_tasks && truth_.task() != TaskId{} && truth_.task() != task;
    const std::uint32_t count = has_wrong_task ? 0 : common_start(ran, decoded);
    if (count != 0) {
        accept(next_, count);
    } else if (!terms_.may_skip) {
        note_fault(ran, decoded.start, task);
    }
    return count;
}

void PeriodMatch::note_fault(const Block& ran, Address address, TaskId task) {
    const std::uint64_t number = terms_.number + next_;
    if (ran.count == 0) {
        result_.first_fault = fmt::format("{:#x} decodes after the last instruction of its sync period", raw(address));
    } else if (ran.start != address) {
        result_.first_fault =
            fmt::format("instruction {} ran at {:#x}, but decodes as {:#x}", number, raw(ran.start), raw(address));
    } else {
        result_.first_fault = fmt::format("instruction {} is task {}'s, but decodes as task {}'s", number,
                                          raw(truth_.task()), static_cast<std::int32_t>(task));
    }
}

std::uint32_t PeriodMatch::take_astray(const Block& decoded) {
    has_place_ = false;
    if (!terms_.may_skip) {
        result_.misleading += decoded.count;
        return decoded.count;
    }
    steps_.push_back({decoded.start, basis_});
    if (steps_.size() == telling_steps) {
        place_steps(std::nullopt);
    }
    return 1;
}

void PeriodMatch::accept(std::uint64_t index, std::uint64_t count) {
    if (result_.decoded.empty() || result_.decoded.back().end != index) {
        result_.decoded.push_back({index, index});
    }
    next_ = result_.decoded.back().end = index + count;
    result_.right += count;
}

std::optional<Address> PeriodMatch::ran_at(std::uint64_t index) {
    if (next_ >= ran_from_ + ran_.size()) {
        ran_.clear();
        ran_from_ = next_;
    }
    while (index >= ran_from_ + ran_.size()) {
        const std::uint64_t unread = ran_from_ + ran_.size();
        const auto ran = unread < terms_.most ? truth_.address_at(terms_.number + unread) : std::nullopt;
        if (!ran) {
            return std::nullopt;
        }
        ran_.push_back(*ran);
    }
    return ran_[index - ran_from_];
}

std::size_t PeriodMatch::agreement(std::span<const Step> steps, std::uint64_t index) {
    std::size_t count = 0;
    while (count < steps.size() && ran_at(index + count) == steps[count].address) {
        ++count;
    }
    return count;
}

std::optional<std::uint64_t> PeriodMatch::find(std::span<const Step> steps) {
    if (vain_searches_ >= most_vain_searches && steps.size() > 1) {
        return std::nullopt;
    }
    for (std::uint64_t index = next_; ran_at(index); ++index) {
        if (agreement(steps, index) == steps.size()) {
            return index;
        }
    }
    ++vain_searches_;
    return std::nullopt;
}

std::optional<std::uint64_t> PeriodMatch::locate(std::span<const Step> steps, std::optional<Address> next) {
    std::vector<Step> sure(steps.begin(), std::ranges::find(steps, Basis::ReturnStack, &Step::basis));
    // The earliest place leaves the most room for what follows. Where the steps lead tells two calls apart.
    if (next && sure.size() == steps.size()) {
        sure.push_back({*next});
        if (const std::optional<std::uint64_t> start = find(sure)) {
            return start;
        }
        sure.pop_back();
    }
    const std::optional<std::uint64_t> start = find(sure);
    // With the wrong code, only the first is right for certain.
    return start ? start : find(steps.first(1));
}

std::optional<PeriodMatch::Meeting> PeriodMatch::meet_nearby(std::span<const Step> steps) {
    constexpr std::size_t farthest = 64;
    constexpr std::size_t enough = 8;
    for (std::size_t distance = 1; distance <= farthest; ++distance) {
        for (std::size_t wrong = 0; wrong <= distance && wrong < steps.size(); ++wrong) {
            const std::span<const Step> sample = steps.subspan(wrong, std::min(enough, steps.size() - wrong));
            if (const std::uint64_t index = next_ + distance - wrong; agreement(sample, index) == sample.size()) {
                return Meeting{wrong, index};
            }
        }
    }
    return std::nullopt;
}

void PeriodMatch::place_steps(std::optional<Address> next) {
    for (std::span<const Step> rest = steps_; !rest.empty();) {
        const std::span<const Step> until_given(rest.begin(),
                                                std::ranges::find(rest.subspan(1), Basis::Given, &Step::basis));
        std::optional<Meeting> meeting;
        if (rest.front().basis != Basis::Given) {
            meeting = meet_nearby(until_given);
        } else if (const std::optional<std::uint64_t> start = locate(rest, next)) {
            meeting = {0, *start};
        }
        const std::size_t wrong = meeting ? meeting->wrong_steps : until_given.size();
        result_.misleading += wrong;
        rest = rest.subspan(wrong);
        has_place_ = meeting.has_value();
        if (meeting) {
            const std::size_t right = agreement(rest, meeting->index);
            accept(meeting->index, right);
            rest = rest.subspan(right);
        }
    }
    steps_.clear();
}

void PeriodMatch::lose_place(std::optional<Address> next) {
    if (terms_.may_skip) {
        place_steps(basis_ != Basis::ReturnStack ? next : std::nullopt);
        has_place_ = false;
        basis_ = Basis::Given;
    }
}

PeriodMatch::Result PeriodMatch::finish() {
    // In a loop, the earliest place is not the true one for what decodes to the period's end.
    const std::uint64_t count = steps_.size();
    if (terms_.has_its_end && count != 0 && next_ + count <= terms_.most &&
        agreement(steps_, terms_.most - count) == count) {
        accept(terms_.most - count, count);
        steps_.clear();
    }
    place_steps(std::nullopt);
    return std::move(result_);
}

}  // namespace tracefab::verify
