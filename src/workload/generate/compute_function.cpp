#include "workload/generate/compute_function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "workload/generate/dice.hpp"

namespace tracefab {
namespace {

/// A lane ends with a jump after about this many instructions, which keeps the other in reach of a short branch.
constexpr std::uint64_t longest_lane = 256;
constexpr std::uint64_t branches_per_jump = 8;

/// Plain instructions and a branch.
struct LaneSegment {
    std::uint64_t plain = 0;
    Operation branch = Operation::Conditional;
    bool of_loop = false;                         ///< The loop's exit, or the jump back that follows it.
    std::span<const FrameInstruction> opening{};  ///< In place of the first plain instructions.
    std::span<const FrameInstruction> closing{};  ///< And of the last.

    bool calls() const { return branch == Operation::Call || branch == Operation::IndirectCall; }
    bool ends_lane() const { return branch != Operation::Conditional && !calls(); }
};

using LaneSegments = std::vector<LaneSegment>;

std::uint64_t share_of(std::uint64_t whole, double share) {
    return static_cast<std::uint64_t>(std::llround(static_cast<double>(whole) * share));
}

/// Enough that rounding moves a share little, and that returns leave room for the largest share of indirect branches.
std::uint64_t branches_in_round(const ComputeShape& shape) {
    return 128 + 16 * shape.call_depth;
}

std::uint64_t instructions_in_round(const ComputeShape& shape) {
    return share_of(branches_in_round(shape), 1 / shape.branch_density);
}

LaneSegments uneven_segments(std::uint64_t instructions, std::uint64_t branches, Dice& dice) {
    LaneSegments segments(branches);
    const std::uint64_t plain = instructions - branches;
    for (std::uint64_t index = 0; index < branches; ++index) {
        segments[index].plain = plain * (index + 1) / branches - plain * index / branches;
        if (index % 2 == 1) {
            const std::uint64_t pair = segments[index - 1].plain + segments[index].plain;
            segments[index].plain = dice.below(pair + 1);
            segments[index - 1].plain = pair - segments[index].plain;
        }
    }
    return segments;
}

/// Chooses every branch but the last: calls down to `depth` and returns back up, evenly spaced, among the others.
void choose_branches(LaneSegments& segments, std::uint64_t depth, std::uint64_t indirect, Dice& dice) {
    for (std::uint64_t turn = 1; turn <= 2 * depth; ++turn) {
        segments[turn * segments.size() / (2 * depth + 1) - 1].branch =
            turn <= depth ? Operation::Call : Operation::Return;
    }
    std::uint64_t candidates = segments.size() - 1 - depth;
    for (LaneSegment& segment : std::span(segments).first(segments.size() - 1)) {
        if (segment.branch == Operation::Return) {
            continue;
        }
        if (dice.below(candidates--) < indirect) {
            --indirect;
            segment.branch = segment.calls() ? Operation::IndirectCall : Operation::IndirectJump;
        } else if (!segment.calls() && dice.below(branches_per_jump) == 0) {
            segment.branch = Operation::Jump;
        }
    }
}

/// One round of the loop if there is one, then the tail, in the order in which they run.
LaneSegments plan_segments(const ComputeShape& shape, Dice& dice) {
    LaneSegments plan;
    std::uint64_t rest = shape.instructions;
    if (const std::uint64_t rounds = loop_rounds(shape); rounds > 0) {
        const std::uint64_t branches = branches_in_round(shape);
        plan = uneven_segments(instructions_in_round(shape) - 1, branches - 1, dice);
        choose_branches(plan, shape.call_depth, share_of(branches, shape.indirect_share), dice);
        plan.back().of_loop = true;
        plan.push_back({.branch = Operation::Jump, .of_loop = true});
        rest -= rounds * instructions_in_round(shape) - 1;  // The last round does not jump back.
    }
    const std::uint64_t branches = std::max<std::uint64_t>(1, share_of(rest, shape.branch_density));
    const std::uint64_t depth = plan.empty() ? std::min(shape.call_depth, (branches - 1) / 2) : 0;
    LaneSegments tail = uneven_segments(rest, branches, dice);
    choose_branches(tail, depth, share_of(branches, shape.indirect_share), dice);
    tail.back().branch = Operation::Return;
    plan.insert(plan.end(), tail.begin(), tail.end());
    return plan;
}

/// The segments of each function, outermost first.
std::vector<LaneSegments> split_by_depth(const LaneSegments& plan) {
    std::vector<LaneSegments> functions;
    std::size_t depth = 0;
    for (const LaneSegment& segment : plan) {
        functions.resize(std::max(functions.size(), depth + 1));
        functions[depth].push_back(segment);
        if (segment.calls()) {
            ++depth;
        } else if (segment.branch == Operation::Return) {
            --depth;
        }
    }
    return functions;
}

void shorten_lanes(LaneSegments& segments) {
    std::uint64_t length = 0;
    for (LaneSegment& segment : segments) {
        length += segment.plain + 1;
        if (length > longest_lane && segment.branch == Operation::Conditional && !segment.of_loop) {
            segment.branch = Operation::Jump;
        }
        length = segment.ends_lane() ? 0 : length;
    }
}

std::uint64_t plain_in(std::span<const LaneSegment> segments) {
    return std::accumulate(segments.begin(), segments.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const LaneSegment& segment) { return sum + segment.plain; });
}

/// Puts a frame around segments that run once each, in order, and make at most one call. Without room there is none.
void add_frame(std::span<LaneSegment> segments, const StackAbi& abi) {
    std::span prologue = abi.prologue;
    std::span epilogue = abi.epilogue;
    const auto call = std::ranges::find_if(segments, std::mem_fn(&LaneSegment::calls));
    const bool fits = call == segments.end() ? plain_in(segments) >= prologue.size() + epilogue.size()
                                             : plain_in({segments.begin(), call + 1}) >= prologue.size() &&
                                                   plain_in({call + 1, segments.end()}) >= epilogue.size();
    if (!fits) {
        return;
    }
    for (LaneSegment& segment : segments) {
        segment.opening = prologue.first(std::min(segment.plain, prologue.size()));
        prologue = prologue.subspan(segment.opening.size());
    }
    for (std::size_t index = segments.size(); index-- > 0;) {
        LaneSegment& segment = segments[index];
        segment.closing = epilogue.last(std::min(segment.plain, epilogue.size()));
        epilogue = epilogue.first(epilogue.size() - segment.closing.size());
    }
}

/// A loop goes back to the function's first instruction, so each round has a frame of its own, and so has the tail.
void add_frames(LaneSegments& segments, const StackAbi& abi) {
    const auto exit = std::ranges::find_if(segments, std::mem_fn(&LaneSegment::of_loop));
    const auto tail = exit == segments.end() ? segments.begin() : exit + 2;
    add_frame({segments.begin(), tail}, abi);
    add_frame({tail, segments.end()}, abi);
}

void write_plain(CodeBuilder& code, const LaneSegment& segment) {
    for (const FrameInstruction& instruction : segment.opening) {
        code.instead_of_plain(instruction);
    }
    code.plain(segment.plain - segment.opening.size() - segment.closing.size());
    for (const FrameInstruction& instruction : segment.closing) {
        code.instead_of_plain(instruction);
    }
}

/// For each segment, its start in each lane.
using LaneLabels = std::vector<std::array<Label, 2>>;

void write_segment(CodeBuilder& code, const LaneSegment& segment, const LaneLabels& labels, std::size_t index,
                   std::size_t lane, Label callee) {
    code.place(labels[index][lane]);
    write_plain(code, segment);
    if (segment.calls()) {
        code.branch(segment.branch, callee);
    } else if (segment.branch == Operation::Return) {
        code.add(segment.branch);
    } else if (segment.branch == Operation::IndirectJump) {
        code.branch(segment.branch, labels[index + 1][0], labels[index + 1][1]);
    } else if (segment.branch == Operation::Jump) {
        code.branch(segment.branch, labels[segment.of_loop ? 0 : index + 1][lane]);
    } else if (segment.of_loop) {
        code.loop_exit(labels[index + 2][lane]);
    } else {
        code.branch(segment.branch, labels[index + 1][1 - lane]);
    }
}

void write_lanes(CodeBuilder& code, const LaneSegments& segments, Label callee) {
    LaneLabels labels(segments.size());
    std::generate(labels.begin(), labels.end(), [&] { return std::array{code.new_label(), code.new_label()}; });
    std::size_t first = 0;
    for (std::size_t last = 0; last < segments.size(); ++last) {
        if (!segments[last].ends_lane()) {
            continue;
        }
        for (const std::size_t lane : {0, 1}) {
            for (std::size_t index = first; index <= last; ++index) {
                write_segment(code, segments[index], labels, index, lane, callee);
            }
        }
        first = last + 1;
    }
}

}  // namespace

std::uint64_t loop_rounds(const ComputeShape& shape) {
    const std::uint64_t rounds = shape.instructions / instructions_in_round(shape);
    return rounds >= 2 ? rounds : 0;
}

void write_compute_function(CodeBuilder& code, const ComputeShape& shape, Label entry) {
    Dice dice(shape.instructions);
    std::vector<LaneSegments> functions = split_by_depth(plan_segments(shape, dice));
    for (std::size_t depth = 0; depth < functions.size(); ++depth) {
        code.function(depth == 0 ? shape.function : fmt::format("{}.depth{}", shape.function, depth));
        code.place(entry);
        entry = code.new_label();
        shorten_lanes(functions[depth]);
        if (const bool is_leaf_callee = depth != 0 && depth + 1 == functions.size(); !is_leaf_callee) {
            add_frames(functions[depth], stack_abi_of(code.isa()));
        }
        write_lanes(code, functions[depth], entry);
    }
}

}  // namespace tracefab
