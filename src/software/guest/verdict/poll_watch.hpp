#pragma once

#include <optional>
#include <vector>

#include "machine/poller.hpp"

namespace tracefab::guest {

/// Knows a driver's polls by the accesses that lead up to them, and enters each in the timing report.
class PollWatch {
public:
    PollWatch(const Platform& platform, Poller& poller);

    /// `component` is an index into the platform's, and may be past them.
    void before_access(CpuId id, std::size_t component, std::uint32_t offset, std::optional<std::uint64_t> stored);

private:
    struct Access {
        std::size_t component = SIZE_MAX;
        std::string name;
        std::optional<std::uint64_t> stored;
    };
    struct OpenPoll {
        Poll poll;
        Time first_read;
        Time last_read;
        std::uint64_t reads = 0;
    };
    struct OfCpu {
        Access last;
        Access last_but_one;
        std::optional<OpenPoll> open;
    };

    std::optional<Poll> poll_begun_by(const Access& read, const OfCpu& cpu) const;
    void close(OfCpu& cpu, std::size_t component, bool is_met);

    const Platform& platform_;
    Poller& poller_;
    std::vector<OfCpu> cpus_;
    Time read_time_;
    Time pace_;  ///< From one read to the next, in the last poll that had several.
};

}  // namespace tracefab::guest
