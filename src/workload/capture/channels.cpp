#include "workload/capture/channels.hpp"

#include <fcntl.h>
#include <linux/close_range.h>

#include <algorithm>

#include "host/lists.hpp"
#include "workload/capture/shared_board.hpp"

namespace tracefab {

void Channel::begin_write(const Mark& by, std::uint64_t most_bytes) {
    // More than a pipe can hold by default: whoever reads this one is not followed.
    constexpr std::size_t most_writes = 1U << 17U;
    constexpr std::uint64_t most_in_one_call = INT32_MAX;
    if (writes_.size() == most_writes) {
        writes_.pop_front();
        taken_ = 0;
    }
    writes_.push_back({by, std::min(most_bytes, most_in_one_call)});
}

void Channel::end_write(Milestone by, std::uint64_t bytes) {
    const auto write =
        std::find_if(writes_.rbegin(), writes_.rend(), [by](const Write& one) { return one.by.milestone == by; });
    if (write == writes_.rend()) {
        return;
    }
    write->bytes = bytes;
    write->has_returned = true;
    if (bytes == 0) {
        writes_.erase(std::next(write).base());
    }
}

Marks Channel::read(std::uint64_t bytes, bool peeks) {
    // Reading a counter takes all that was added to it.
    const std::uint64_t wanted = is_counter_ ? UINT64_MAX : taken_ + bytes;
    Marks sources;
    std::uint64_t offset = 0;
    for (auto write = writes_.begin(); write != writes_.end() && offset < wanted; ++write) {
        offset += write->bytes;
        if (offset > taken_) {
            keep_latest(sources, write->by);
        }
    }
    if (!peeks) {
        taken_ = std::min(wanted, offset);
    }
    while (!writes_.empty() && writes_.front().has_returned && writes_.front().bytes <= taken_) {
        taken_ -= writes_.front().bytes;
        writes_.pop_front();
    }
    return sources;
}

void Channel::close(const Mark& by) {
    closes_[by.milestone.task] = by;
}

Marks Channel::closes() const {
    return list_of(closes_, [](const auto& entry) { return entry.second; });
}

std::shared_ptr<Channel> CapturedDescriptors::read_from(std::uint64_t descriptor) const {
    const auto found = ends_.find(static_cast<std::uint32_t>(descriptor));
    return found != ends_.end() ? found->second.in : nullptr;
}

std::shared_ptr<Channel> CapturedDescriptors::written_by(std::uint64_t descriptor) const {
    const auto found = ends_.find(static_cast<std::uint32_t>(descriptor));
    return found != ends_.end() ? found->second.out : nullptr;
}

bool CapturedDescriptors::can_write_to(const Channel& channel, bool after_exec) const {
    return std::ranges::any_of(ends_, [&](const auto& entry) {
        return entry.second.out.get() == &channel && !(after_exec && entry.second.closes_on_exec);
    });
}

void CapturedDescriptors::enter(const qemu::SystemCall& call, const Mark& mark) {
    using namespace qemu::argument;
    const auto number_at = [&call](std::size_t position) {
        return static_cast<std::uint32_t>(call.arguments[position]);
    };
    const std::uint32_t first = number_at(descriptor);
    if (call.number == qemu::Call::Close) {
        close(first, first, mark);
    } else if (call.number == qemu::Call::CloseRange && (number_at(close_range_flags) & CLOSE_RANGE_CLOEXEC) == 0) {
        close(first, number_at(close_range_last), mark);
    } else if (call.number == qemu::Call::CloseRange) {
        for (auto& [number, ends] : ends_) {
            ends.closes_on_exec |= number >= first && number <= number_at(close_range_last);
        }
    } else if (call.number == qemu::Call::Dup3 && number_at(dup3_target) != first) {
        close(number_at(dup3_target), number_at(dup3_target), mark);
        duplicate(first, number_at(dup3_target), (number_at(dup3_flags) & O_CLOEXEC) != 0);
    } else if (call.number == qemu::Call::Shutdown && written_by(first)) {
        written_by(first)->close(mark);
    }
}

void CapturedDescriptors::leave(const qemu::SystemCall& call, std::int64_t result, ByteView attachment) {
    using namespace qemu::argument;
    if (result < 0) {
        return;
    }
    // Sockets and event counters use the same bit.
    const auto has_close_on_exec = [&call](std::size_t position) {
        return (call.arguments[position] & O_CLOEXEC) != 0;
    };
    const auto first = static_cast<std::uint32_t>(call.arguments[descriptor]);
    const auto made = static_cast<std::uint32_t>(result);
    const std::uint64_t command = call.arguments[fcntl_command];
    if ((call.number == qemu::Call::Pipe || call.number == qemu::Call::Socketpair) && !attachment.empty()) {
        const auto [one, other] = take_struct<std::array<std::uint32_t, 2>>(attachment);
        const bool is_pipe = call.number == qemu::Call::Pipe;
        const bool closes_on_exec = has_close_on_exec(is_pipe ? pipe_flags : socketpair_type);
        const auto forth = std::make_shared<Channel>();
        const auto back = is_pipe ? nullptr : std::make_shared<Channel>();
        ends_[one] = {forth, back, closes_on_exec};
        ends_[other] = {back, forth, closes_on_exec};
    } else if (call.number == qemu::Call::Eventfd) {
        const auto counter = std::make_shared<Channel>(true);
        ends_[made] = {counter, counter, has_close_on_exec(eventfd_flags)};
    } else if (call.number == qemu::Call::Dup) {
        duplicate(first, made, false);
    } else if (call.number == qemu::Call::Fcntl && (command == F_DUPFD || command == F_DUPFD_CLOEXEC)) {
        duplicate(first, made, command == F_DUPFD_CLOEXEC);
    } else if (call.number == qemu::Call::Fcntl && command == F_SETFD) {
        duplicate(first, first, (call.arguments[fcntl_value] & FD_CLOEXEC) != 0);
    }
}

void CapturedDescriptors::exec(const Mark& mark) {
    for (const auto& [number, ends] : std::map(ends_)) {
        if (ends.closes_on_exec) {
            close(number, number, mark);
        }
    }
}

void CapturedDescriptors::close_all(const Marks& marks) {
    for (const auto& [number, ends] : ends_) {
        for (const Mark& mark : marks) {
            if (ends.out) {
                ends.out->close(mark);
            }
        }
    }
    ends_.clear();
}

void CapturedDescriptors::close(std::uint32_t first, std::uint32_t last, const Mark& mark) {
    for (auto entry = ends_.lower_bound(first); entry != ends_.end() && entry->first <= last;) {
        if (entry->second.out) {
            entry->second.out->close(mark);
        }
        entry = ends_.erase(entry);
    }
}

void CapturedDescriptors::duplicate(std::uint32_t from, std::uint32_t to, bool closes_on_exec) {
    if (const auto found = ends_.find(from); found != ends_.end()) {
        ends_[to] = {found->second.in, found->second.out, closes_on_exec};
    }
}

}  // namespace tracefab
