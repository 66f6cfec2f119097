#include "workload/task_stacks.hpp"

#include <random>
#include <set>
#include <tuple>

#include "files/recording/reader.hpp"
#include "src/workload/stacks/stacked.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Names = Stacked::Names;

auto fields_of(const StackView& view) {
    return std::tuple(view.pc, view.link, view.frames, view.has_own_frame, view.is_cut_short, view.callers);
}

/// Less the functions that write() calls in later releases of glibc.
std::vector<Address> from_report(Stacked& run, std::vector<Address> stack) {
    while (!stack.empty() && run.functions_of({stack.front()}).front().starts_with("libc.so")) {
        stack.erase(stack.begin());
    }
    return stack;
}

TEST_CASE("a forked child has its parent's stack, and a thread and a new program have their own") {
    const std::string program = GENERATE("frames", "rv64/frames");
    CAPTURE(program);
    Stacked run({workload(program), "family"});
    REQUIRE(run.prints().size() == 3);

    // The parent is never asked about.
    const StackView child = run.at(run.prints()[0]);
    const StackView new_program = run.at(run.prints()[1]);
    const StackView thread = run.at(run.prints()[2]);
    CHECK(run.functions_of(from_report(run, child.callers)) == Names{"report", "starts_family", "main"});
    CHECK(run.functions_of(from_report(run, new_program.callers)) == Names{"report", "main"});
    CHECK(new_program.callers.size() == child.callers.size() - 1);
    // The other two are the C library's start_thread and thread_start.
    const std::vector<Address> in_thread = from_report(run, thread.callers);
    REQUIRE(in_thread.size() == 4);
    CHECK(run.functions_of({in_thread[0], in_thread[1]}) == Names{"report", "in_thread"});

    // The C library has frame pointers on AArch64 only.
    if (program == "frames") {
        CHECK(child.frames == child.callers);
        CHECK(new_program.frames == new_program.callers);
        CHECK(from_report(run, thread.frames) == in_thread);
    } else {
        CHECK(run.functions_of(child.frames) == Names{"starts_family", "main"});
        CHECK(run.functions_of(new_program.frames) == Names{"main"});
        CHECK(child.is_cut_short);
    }
}

TEST_CASE("a signal handler lies on the interrupted stack until it returns or jumps out") {
    const std::string program = GENERATE("frames", "rv64/frames");
    CAPTURE(program);
    Stacked run({workload(program), "signals"});
    std::vector<Names> stacks;
    for (const TaskMoment& print : run.prints()) {
        stacks.push_back(run.functions_of(from_report(run, run.at(print).callers)));
    }
    const Names inside{"report", "handler", "kill", "signals_itself", "main"};
    const Names outside{"report", "signals_itself", "main"};
    CHECK(stacks == std::vector{inside, outside, inside, outside});
}

TEST_CASE("recursion 100,000 deep is followed down and up again, and its innermost frames are listed") {
    const std::string program = GENERATE("frames", "rv64/frames");
    CAPTURE(program);
    Stacked run({workload(program), "deep"});
    const std::uint64_t instructions = run.recording()->tasks().front().instructions;
    constexpr std::uint64_t stride = 997;
    std::uint64_t deep = 0;
    for (std::uint64_t retired = 0; retired < instructions; retired += stride) {
        const StackView& view = run.at({0, retired, Stacked::past_traps});
        deep += view.callers.size() == StackView::most_listed && view.frames == view.callers ? 1 : 0;
    }
    // Each level runs more than five instructions while it has its frame.
    CHECK(deep > std::uint64_t{100'000} * 5 / stride);
    CHECK(run.at({0, instructions, 0}).callers.size() < 10);
}

const std::string stacked_script = R"({"format": 1, "programs": {
    "main": [{"compute": 4000, "function": "first", "call_depth": 3, "indirect_share": 0.5},
             {"fork": [{"compute": 300, "function": "child", "call_depth": 2}, {"exec": "other"}]},
             {"thread": [{"compute": 300, "function": "thread", "call_depth": 2}]},
             {"repeat": 2, "steps": [{"compute": 200, "function": "last"}, {"print": "x"}]}],
    "other": [{"compute": 300, "function": "other", "call_depth": 2}]}})";

std::vector<TaskMoment> every_moment(const Stacked& run) {
    std::vector<TaskMoment> moments;
    for (std::size_t task = 0; task < run.recording()->tasks().size(); ++task) {
        for (std::uint64_t retired = 0; retired < run.recording()->tasks()[task].instructions; ++retired) {
            moments.push_back({task, retired, Stacked::past_traps});
        }
    }
    return moments;
}

TEST_CASE("generated functions have frame records, except the innermost callees") {
    const Isa* isa = GENERATE(from_range(known_isas().begin(), known_isas().end()));
    CAPTURE(isa->name);
    Stacked run(stacked_script, *isa);
    std::set<std::string> framed;
    std::set<Names> stacks;
    std::size_t wrong = 0;
    for (const TaskMoment& moment : every_moment(run)) {
        const StackView& view = run.at(moment);
        std::vector<Address> chain = view.frames;
        if (view.has_own_frame) {
            framed.insert(run.function_at(view.pc));
        } else if (!view.callers.empty()) {
            chain.insert(chain.begin(), view.link);
        }
        wrong += chain != view.callers || view.is_cut_short ? 1 : 0;
        stacks.insert(run.functions_of(view.callers));
    }
    CHECK(wrong == 0);
    CHECK(framed == std::set<std::string>{"first", "first.depth1", "first.depth2", "child", "child.depth1", "thread",
                                          "thread.depth1", "last", "other", "other.depth1"});
    CHECK(stacks.contains({"first.depth2", "first.depth1", "first", "main"}));
    CHECK(stacks.contains({"child.depth1", "child", "main.fork1"}));
    CHECK(stacks.contains({"thread.depth1", "thread", "main.thread2"}));
    CHECK(stacks.contains({"other.depth1", "other", "main"}));
}

TEST_CASE("a stack does not depend on what was asked for or forgotten before") {
    const Isa* isa = GENERATE(from_range(known_isas().begin(), known_isas().end()));
    CAPTURE(isa->name);
    Stacked run(stacked_script, *isa);
    std::vector<std::pair<TaskMoment, StackView>> in_order;
    for (const TaskMoment& moment : every_moment(run)) {
        in_order.emplace_back(moment, run.at(moment));
    }
    std::mt19937 dice(1);
    TaskStacks shuffled(run.recording());
    std::size_t wrong = 0;
    for (int round = 0; round < 1000; ++round) {
        const auto& [moment, view] = in_order[dice() % in_order.size()];
        wrong += fields_of(shuffled.at(moment)) != fields_of(view) ? 1 : 0;
        shuffled.forget(dice() % 12);
    }
    CHECK(wrong == 0);
}

TEST_CASE("later rounds, which jump between bookmarks, have the stacks of the first") {
    const std::string program = GENERATE("frames", "rv64/frames");
    const std::string scene = GENERATE("family", "signals", "deep");
    CAPTURE(program, scene);
    Stacked run({workload(program), scene});
    std::mt19937 dice(1);
    std::vector<std::pair<TaskMoment, StackView>> first_round;
    for (std::size_t task = 0; task < run.recording()->tasks().size(); ++task) {
        const std::uint64_t instructions = run.recording()->tasks()[task].instructions;
        // Some fall just on a bookmark.
        for (std::uint64_t retired = 0; retired < instructions; retired += 512) {
            const TaskMoment moment{task, retired, Stacked::past_traps};
            first_round.emplace_back(moment, run.at(moment));
        }
    }
    std::size_t wrong = 0;
    for (int round = 0; round < 20; ++round) {
        for (std::size_t index = dice() % 40; index < first_round.size(); index += 1 + dice() % 40) {
            const auto& [moment, view] = first_round[index];
            wrong += fields_of(run.at(moment)) != fields_of(view) ? 1 : 0;
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("a stack that is reached by whole paths is the one that single instructions lead to") {
    const std::string program = GENERATE("sort", "rv64/sort", "chains", "rv64/chains");
    CAPTURE(program);
    Stacked run({workload(program), "5"});
    TaskStacks in_strides(run.recording());
    std::size_t wrong = 0;
    for (std::uint64_t retired = 0; retired < run.recording()->tasks()[0].instructions; ++retired) {
        const TaskMoment moment{0, retired, Stacked::past_traps};
        const StackView& view = run.at(moment);
        wrong += retired % 211 == 0 && fields_of(in_strides.at(moment)) != fields_of(view) ? 1 : 0;
    }
    CHECK(wrong == 0);
}

TEST_CASE("inside an exec a task is still in the old program") {
    const Isa* isa = GENERATE(from_range(known_isas().begin(), known_isas().end()));
    CAPTURE(isa->name);
    Stacked run(R"({"format": 1, "programs": {"main": [{"exec": "other"}], "other": []}})", *isa);
    const std::uint64_t retired = isa->system_call_retires ? 2 : 1;
    constexpr Address other_base{0x400000 + 64 * mebibyte};
    CHECK(run.at({0, retired, 0}).pc < other_base);
    CHECK(run.at({0, retired, 1}).pc >= other_base);
    CHECK(run.at({0, retired, 0}).pc < other_base);
}

}  // namespace
}  // namespace tracefab::test
