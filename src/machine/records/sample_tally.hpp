// How many samples were taken, and how their call chains compare with the true stack.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace tracefab {

/// What a kernel stores as the user part of a call chain.
enum class CallChainRule : std::uint8_t { PcFrames, Frames, PcLinkFrames };
inline constexpr std::array<std::string_view, 3> call_chain_names{"pc+frames", "frames", "pc+lr+frames"};

/// Counts the user parts of call chains. One that is not exact may have several faults.
struct ChainCounts {
    std::uint64_t samples = 0;
    std::uint64_t exact = 0;
    std::uint64_t innermost_missing = 0;
    std::uint64_t caller_missing = 0;
    std::uint64_t duplicated = 0;
    std::uint64_t outer_wrong = 0;  ///< Beyond the caller.
    std::uint64_t capped = 0;       ///< The true stack is deeper than a chain may be, and is compared that far.
    std::uint64_t underived = 0;    ///< The rule reads a value that the instructions do not tell.
};

/// Of the sampled function: whether it has a frame record, and whether the link register leads to its caller.
enum class FrameState : std::uint8_t { NoFrame, FrameBuilt, CallReturned, FramePopped };

struct SampleTally {
    std::uint64_t user = 0;
    std::uint64_t kernel = 0;
    CallChainRule rule{};
    ChainCounts chains;
    ChainCounts chains_in_kernel;  ///< Those of them that were sampled there.
    /// How chains begin, such as "f,f,g" for the sampled function f and its caller g.
    std::map<std::pair<FrameState, std::string>, std::uint64_t> shapes;
};

}  // namespace tracefab
