#include "software/linux/perf/call_chains.hpp"

#include <algorithm>
#include <span>

#include "host/lists.hpp"

namespace tracefab::os {
namespace {

std::span<const Address> after(std::span<const Address> entries, std::size_t count) {
    return entries.subspan(std::min(count, entries.size()));
}

/// Which of a chain's first entries stand for what. In a recursion their addresses alone cannot tell.
struct ChainHead {
    bool has_pc = false;
    bool has_link = false;
    bool link_is_caller = false;
    bool has_record = false;
    bool record_is_caller = false;

    ChainHead(const StackView& stack, CallChainRule rule)
        : has_pc(rule != CallChainRule::Frames),
          has_link(rule == CallChainRule::PcLinkFrames && stack.link != Address{}),
          link_is_caller(!stack.callers.empty() && stack.link == stack.callers.front()),
          has_record(stack.has_own_frame && !stack.frames.empty()),
          record_is_caller(has_record && !stack.callers.empty() && stack.frames.front() == stack.callers.front()) {}

    std::size_t size() const { return (has_pc ? 1 : 0) + (has_link ? 1 : 0) + (has_record ? 1 : 0); }
    bool has_caller() const { return record_is_caller || (has_link && link_is_caller); }
    bool has_duplicate() const { return has_link && (!link_is_caller || record_is_caller); }

    FrameState state() const {
        if (has_record) {
            return link_is_caller ? FrameState::FrameBuilt : FrameState::CallReturned;
        }
        return link_is_caller ? FrameState::NoFrame : FrameState::FramePopped;
    }

    std::string shape() const {
        std::string text = has_pc ? ",f" : "";
        if (has_link) {
            text += link_is_caller ? ",g" : ",f";
        }
        text += record_is_caller ? ",g" : "";
        return text.erase(0, 1);
    }
};

bool is_true_chain(std::span<const Address> chain, const StackView& stack, std::size_t room) {
    return chain.size() == std::min(room, stack.callers.size() + 1) &&
           (chain.empty() ||
            (chain.front() == stack.pc && std::equal(chain.begin() + 1, chain.end(), stack.callers.begin())));
}

bool has_true_outer_part(std::span<const Address> chain, const ChainHead& head, const StackView& stack,
                         std::size_t room) {
    const std::span<const Address> found = after(chain, head.size());
    const std::span<const Address> truth = after(stack.callers, 1);
    return std::ranges::equal(found, chain.size() == room ? truth.first(std::min(truth.size(), found.size())) : truth);
}

}  // namespace

std::vector<Address> chain_in_routine(const Routine& routine, std::uint64_t retired) {
    const std::uint64_t length = sum_of(routine, [](const CpuEvent& event) { return std::get<Block>(event).count; });
    std::uint64_t left = retired % std::max<std::uint64_t>(length, 1);
    std::vector<Address> chain;
    for (const CpuEvent& event : routine) {
        const auto& block = std::get<Block>(event);
        if (left < block.count) {
            chain.push_back(block.address_of(static_cast<std::uint32_t>(left)));
            break;
        }
        left -= block.count;
        if (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall) {
            chain.push_back(block.end());
        } else if (block.branch == BranchKind::Return) {
            chain.pop_back();
        }
    }
    std::ranges::reverse(chain);
    return chain;
}

std::vector<Address> user_chain(const StackView& stack, CallChainRule rule, std::size_t room) {
    const ChainHead head(stack, rule);
    std::vector<Address> chain = stack.frames;
    if (head.has_link) {
        chain.insert(chain.begin(), stack.link);
    }
    if (head.has_pc) {
        chain.insert(chain.begin(), stack.pc);
    }
    chain.resize(std::min(chain.size(), room));
    return chain;
}

void judge_chain(const std::vector<Address>& chain, const StackView& stack, std::size_t room, bool is_in_kernel,
                 SampleTally& tally) {
    const ChainHead head(stack, tally.rule);
    const bool is_exact = is_true_chain(chain, stack, room);
    const auto add_to = [&](ChainCounts& counts) {
        const auto count = [](std::uint64_t& counter, bool holds) { counter += holds ? 1 : 0; };
        ++counts.samples;
        count(counts.exact, is_exact);
        count(counts.innermost_missing, !is_exact && (chain.empty() || chain.front() != stack.pc));
        count(counts.caller_missing, !is_exact && !stack.callers.empty() && !head.has_caller());
        count(counts.duplicated, !is_exact && head.has_duplicate());
        count(counts.outer_wrong, !is_exact && !has_true_outer_part(chain, head, stack, room));
        count(counts.capped, stack.callers.size() >= room);
        count(counts.underived,
              (stack.is_cut_short && chain.size() < room) ||
                  (tally.rule == CallChainRule::PcLinkFrames && !head.has_link && !stack.callers.empty()));
    };
    add_to(tally.chains);
    if (is_in_kernel) {
        add_to(tally.chains_in_kernel);
    }
    if (!stack.callers.empty()) {
        ++tally.shapes[{head.state(), head.shape()}];
    }
}

}  // namespace tracefab::os
