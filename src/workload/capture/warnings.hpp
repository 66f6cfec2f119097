#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// One that a task may have been unable to run: it died there, or went from there to its handler of SIGILL.
struct SuspectInstruction {
    bool was_handled;
    Address address;
    std::uint32_t opcode;
    std::string place;  ///< Its function and file.

    bool operator<(const SuspectInstruction& other) const {
        return std::tie(was_handled, address, opcode) < std::tie(other.was_handled, other.address, other.opcode);
    }
};

/// A set, so that their order does not depend on which task came first.
class CaptureWarnings {
public:
    void add(const std::string& warning) {
        constexpr std::size_t most = 50;
        lines_.insert(lines_.size() < most || lines_.contains(warning) ? warning
                                                                       : "there were more warnings than these");
    }
    const std::set<std::string>& lines() const { return lines_; }

    void add(const SuspectInstruction& suspect) {
        constexpr std::size_t most = 32;  // Each costs a start of QEMU.
        suspects_.insert(suspect);
        if (suspects_.size() > most) {
            suspects_.erase(std::prev(suspects_.end()));
        }
    }
    /// Those that tasks died at come first.
    const std::set<SuspectInstruction>& suspects() const { return suspects_; }

private:
    std::set<std::string> lines_;
    std::set<SuspectInstruction> suspects_;
};

}  // namespace tracefab
