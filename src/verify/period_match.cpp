#include "verify/period_match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::verify {
namespace {

/// So many instructions tell one place from all others, as well as more would.
constexpr std::size_t telling_steps = 4096;
/// Each reads the rest of the period, so nonsense would take quadratic time.
constexpr unsigned most_vain_searches = 64;

}  // namespace

void PeriodMatch::take(const decode::InstructionRange& range) {
    for (std::uint32_t index = 0; index < range.count; ++index) {
        const Address address = range.address_of(index);
        const Basis basis = std::exchange(basis_, Basis::Code);
        has_place_ = has_place_ && take_next(address, range.where.task);
        if (has_place_) {
            continue;
        }
        if (!terms_.may_skip) {
            ++result_.misleading;
            continue;
        }
        steps_.push_back({address, basis});
        if (steps_.size() == telling_steps) {
            place_steps(std::nullopt);
        }
    }
    if (range.last >= BranchKind::IndirectJump) {
        basis_ = terms_.trusts_targets ? Basis::Given : Basis::ReturnStack;
    }
}

bool PeriodMatch::take_next(Address address, TaskId task) {
    if (terms_.may_skip) {
        if (ran_at(next_) != address) {
            return false;
        }
        accept(next_, 1);
        return true;
    }
    const std::uint64_t number = terms_.number + next_;
    const std::optional<Truth::Instruction> ran = next_ < terms_.most ? truth_.at(terms_.cpu, number) : std::nullopt;
    if (!ran) {
        result_.first_fault = fmt::format("{:#x} decodes after the last instruction of its sync period", raw(address));
    } else if (ran->address != address) {
        result_.first_fault =
            fmt::format("instruction {} ran at {:#x}, but decodes as {:#x}", number, raw(ran->address), raw(address));
    } else if (terms_.names_tasks && ran->task != TaskId{} && ran->task != task) {
        result_.first_fault = fmt::format("instruction {} is task {}'s, but decodes as task {}'s", number,
                                          raw(ran->task), static_cast<std::int32_t>(task));
    } else {
        accept(next_, 1);
        return true;
    }
    return false;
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
        const auto ran = unread < terms_.most ? truth_.at(terms_.cpu, terms_.number + unread) : std::nullopt;
        if (!ran) {
            return std::nullopt;
        }
        ran_.push_back(ran->address);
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
