// Verification for trace of many CPUs and tasks, in which anything may be missing or repeated.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <vector>

#include "decode/verify.hpp"

namespace tracefab::decode {

/// The trace from one sync point to the next, where it lies in one source's bytes of one buffer.
struct ExpectedPeriod {
    std::uint64_t offset = 0;
    std::uint64_t end = 0;       ///< What comes of packets from here on is not judged.
    std::uint64_t position = 0;  ///< Of its first instruction.
    std::uint64_t count = 0;
    bool whole = true;        ///< If not, only some first part need decode.
    std::uint64_t least = 0;  ///< How many of such a period must.

    std::uint64_t promised() const { return whole ? count : least; }
};

using ExpectedBuffer = std::map<CpuId, std::vector<ExpectedPeriod>>;

/// What each CPU really ran.
class Execution {
public:
    struct Instruction {
        Address address{};
        std::optional<TaskId> task;  ///< Nothing if no decoder can know it.
    };

    virtual ~Execution() = default;
    /// Nothing if no such instruction was traced. It is fastest for rising positions.
    virtual std::optional<Instruction> at(CpuId cpu, std::uint64_t position) = 0;
};

/// Decodes a session's folder, whose buffers are to hold `buffers`. Every whole period must give just the instructions
/// that ran, and any other a first part of them. An empty trace is a failure.
Verdict verify_periods(const std::filesystem::path& folder, std::span<const ExpectedBuffer> buffers,
                       Execution& execution);

}  // namespace tracefab::decode
