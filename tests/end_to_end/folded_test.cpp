// tracefab decode --folded, against QEMU's registers and against programs of known shape.
#include <fmt/core.h>

#include <numeric>
#include <sstream>

#include "end_to_end/tool.hpp"
#include "end_to_end/true_stacks.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

struct FoldedBoard {
    std::string programs;  ///< Their folder.
    std::string platform;  ///< With what keeps its CPUs from losing each other's trace.
    std::string event;     ///< Up to its modifiers.

    std::string program(const std::string& name) const { return workload(programs + name); }
    std::string user() const { return with_kernel() + "u"; }
    std::string with_kernel() const { return "--platform " + platform + " -e " + event; }
};

const FoldedBoard etm4_board{"", "percpu", "cs_etm//"};
const FoldedBoard ete_board{"armv9/", "n2", "cs_etm//"};
const FoldedBoard ntrace_board{"rv64/", "k3 --set driver.sink_release=atomic", "rvtrace/format=ntrace/"};
const FoldedBoard etrace_board{"rv64/", ntrace_board.platform, "rvtrace/format=etrace,implicit_return/"};
const std::string restless = " --set os.tick=3us --set os.migrate_every=7us";
constexpr std::uint64_t mark_instructions = 4;

FoldedStacks folded(const Workspace& work, const std::string& arguments = "out") {
    const CommandResult result = work.tracefab("decode --folded " + arguments);
    REQUIRE(result.status == 0);
    FoldedStacks stacks;
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t space = line.rfind(' ');
        if (!stacks.emplace(line.substr(0, space), std::stoull(line.substr(space))).second) {
            FAIL("a stack has two lines: " << line);
        }
    }
    return stacks;
}

std::uint64_t instructions_in(const FoldedStacks& stacks) {
    return std::accumulate(stacks.begin(), stacks.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const auto& stack) { return sum + stack.second; });
}

template <class Predicate>
FoldedStacks stacks_where(FoldedStacks stacks, Predicate is_wanted) {
    std::erase_if(stacks, [&](const auto& stack) { return !is_wanted(stack.first); });
    return stacks;
}

FoldedStacks user_stacks(const FoldedStacks& stacks) {
    return stacks_where(stacks, [](const std::string& stack) { return !stack.ends_with("_[k]"); });
}

/// Drops the task's name, and each frame that gets an empty one.
template <class Rename>
FoldedStacks renamed(const FoldedStacks& stacks, Rename rename) {
    FoldedStacks result;
    for (const auto& [stack, count] : stacks) {
        std::istringstream frames(stack.substr(stack.find(';') + 1));
        std::string text;
        for (std::string frame; std::getline(frames, frame, ';');) {
            const std::string name = rename(frame);
            text += (text.empty() || name.empty() ? "" : ";") + name;
        }
        result[text] += count;
    }
    return result;
}

/// How often mark() ran in each stack, less the frames of libraries.
FoldedStacks marks_in(const FoldedStacks& stacks, const ListedFunctions& own) {
    FoldedStacks marks =
        renamed(stacks_where(stacks, [](const std::string& stack) { return stack.ends_with(";mark"); }),
                [&](const std::string& frame) {
                    return own.called(frame) != ListedFunctions::unnamed || frame == "[gap]" ? frame : "";
                });
    for (auto& [stack, count] : marks) {
        CHECK(count % mark_instructions == 0);
        count /= mark_instructions;
    }
    return marks;
}

/// Empty if the two are equal.
std::string differing_stacks(FoldedStacks actual, FoldedStacks expected) {
    FoldedStacks all = actual;
    all.insert(expected.begin(), expected.end());
    std::string text;
    for (const auto& [stack, count] : all) {
        if (actual[stack] != expected[stack] && text.size() < 600) {
            text += fmt::format("{}: {}, not {}\n", stack, actual[stack], expected[stack]);
        }
    }
    return text;
}

TEST_CASE("folded stacks equal those that QEMU's registers show, at every instruction") {
    const auto [board, name] = GENERATE(table<FoldedBoard, std::string>({{etm4_board, "scenes_static"},
                                                                         {ete_board, "scenes_static"},
                                                                         {ete_board, "features"},
                                                                         {ntrace_board, "scenes_static"},
                                                                         {etrace_board, "scenes_static"}}));
    const std::string program = board.program(name);
    CAPTURE(program);
    const FoldedStacks truth = stacks_by_registers({program});
    REQUIRE(truth.size() > 100);
    const ListedFunctions functions(program);
    const Workspace work;
    work.tracefab(fmt::format("capture {} -o scenes.tfr -- {}", board.platform == "n2" ? "--arch armv9.0" : "",
                              quoted_word(program)));
    for (const std::string& session :
         {board.user() + " --per-thread", board.user() + restless, board.with_kernel() + restless}) {
        CAPTURE(session);
        work.run(session + " --workload scenes.tfr");
        const FoldedStacks stacks = folded(work);
        const auto listed = [&](const std::string& frame) { return functions.called(frame); };
        CHECK_THAT(differing_stacks(renamed(user_stacks(stacks), listed), truth), Catch::Equals(""));
        CHECK(instructions_in(stacks) == work.count("instructions.delivered"));
    }
}

TEST_CASE("a snapshot's folded stacks name each frame by the address that was called") {
    const FoldedBoard board = GENERATE(etm4_board, ntrace_board);
    const std::string program = board.program("scenes_static");
    const ListedFunctions functions(program);
    const Workspace work;
    work.run(board.user() + " --per-thread -- " + quoted_word(program));
    const FoldedStacks stacks = renamed(folded(work, "out/snapshot"), [&](const std::string& frame) {
        return functions.at(Address{std::stoull(frame, nullptr, 16)});
    });
    CHECK_THAT(differing_stacks(stacks, stacks_by_registers({program}, TailCall::KeepsName)), Catch::Equals(""));
}

TEST_CASE("folded stacks follow a dynamic program through libraries, signals, faults, forks and an exec") {
    const FoldedBoard board = GENERATE(etm4_board, ntrace_board);
    const auto [scene, marks] = GENERATE(table<std::string, FoldedStacks>({
        {"alone",
         {{"_start;main;tail_calls;tail_last;mark", 1},
          {"_start;main;library;compare;mark", 2},
          {"_start;main;leap;leap;mark", 1},
          {"_start;main;leap;mark", 1},
          {"_start;main;signals;outer_handler;inner_handler;mark", 1},
          {"_start;main;signals;outer_handler;mark", 1},
          {"_start;main;signals;leaping_handler;mark", 1},
          {"_start;main;signals;mark", 1},
          {"_start;main;mark", 1}}},
        {"fault",
         {{"_start;main;fault;store;leaping_handler;mark", 1}, {"_start;main;fault;mark", 1}, {"_start;main;mark", 1}}},
        {"family",
         {{"_start;main;family;first_child;split;mark", 2},
          {"_start;main;family;first_child;mark", 1},
          {"thread;mark", 1},
          {"_start;main;family;second_child;split;mark", 2},
          {"_start;main;tail_calls;tail_last;mark", 1},
          {"_start;main;mark", 2}}},
    }));
    CAPTURE(board.event, scene);
    const std::string program = board.program("scenes");
    const Workspace work;
    work.run(fmt::format("{} -- {} {} {}", board.user(), quoted_word(program), scene, quoted_word(program)));
    const FoldedStacks stacks = folded(work);
    CHECK_THAT(differing_stacks(marks_in(stacks, ListedFunctions(program)), marks), Catch::Equals(""));
    CHECK(instructions_in(stacks) == work.count("instructions.retired"));
    if (scene == "alone") {
        // The PLT stub and the dynamic linker have given way to the function.
        const auto is_callback = [](const std::string& stack) {
            return stack.ends_with(";library;lfind;compare;mark");
        };
        CHECK(instructions_in(stacks_where(stacks, is_callback)) == 2 * mark_instructions);
    }
}

TEST_CASE("folded stacks of a script have the instructions that it asks for, under each task's name") {
    const FoldedBoard board = GENERATE(etm4_board, ntrace_board, etrace_board);
    const Workspace work;
    work.run(board.with_kernel() + restless + " --workload " + shipped("traces/fork-exec.json"));
    const FoldedStacks stacks = folded(work);
    FoldedStacks user = user_stacks(stacks);
    CHECK(user["main;main;setup"] + user["main;main;setup;setup.depth1"] +
              user.at("main;main;setup;setup.depth1;setup.depth2") ==
          20'000);
    CHECK(user["main;main;finish"] == 5000);
    CHECK(user["worker;main.thread1;crunch"] == std::uint64_t{2} * 3 * 10'000);
    // Each of the threads sleeps three times and exits.
    const auto is_system_call = [](const std::string& stack) {
        return stack.starts_with("worker;main.thread1;") && stack.ends_with("_[k];sys_call_[k]");
    };
    CHECK(stacks_where(stacks, is_system_call).size() == 1);
}

TEST_CASE("a folded stack that lost trace is marked, and is the inner part of a true one") {
    const auto [board, loss] = GENERATE(table<FoldedBoard, std::string>({
        {etm4_board, "--platform juno -e cs_etm//u -m ,16K"},
        {etm4_board, "--platform juno -e cs_etm//u --set clocks.atb=20MHz"},
        {etm4_board, "--platform juno -e cs_etm/autofdo,preset=1/u"},
        {ntrace_board, "--platform k3 -e rvtrace//u --set clocks.atb=11MHz --set driver.poll_count=10000"},
        {ntrace_board, "--platform k3 -e rvtrace//u -m ,4K --snapshot-every 40us --set tool.latency=0"},
    }));
    CAPTURE(loss);
    const std::string sort = board.programs.empty() ? "traces/sort.tfr" : "traces/sort-rv64.tfr";
    const Workspace work;
    work.run(board.user() + " --per-thread --workload " + shipped(sort));
    const FoldedStacks whole = folded(work);
    work.run(loss + " --per-thread --workload " + shipped(sort));
    const FoldedStacks stacks = folded(work);
    CHECK(instructions_in(stacks) == work.by_decode().size());

    const std::string mark = "sort;[gap]";
    const auto is_marked = [&](const std::string& stack) { return stack.starts_with(mark); };
    CHECK(stacks_where(whole, is_marked).empty());
    CHECK(stacks_where(stacks, is_marked).size() > 1);
    for (const auto& [stack, count] : stacks) {
        const std::string known = is_marked(stack) ? stack.substr(mark.size()) : stack;
        CAPTURE(stack);
        CHECK(instructions_in(stacks_where(whole, [&](const std::string& one) { return one.ends_with(known); })) >=
              count);
    }
}

TEST_CASE("recursion 100,000 deep folds into a stack that is cut in the middle") {
    constexpr std::uint64_t frames_shown = 1024;
    const FoldedBoard board = GENERATE(etm4_board, ntrace_board);
    const Workspace work;
    work.run(board.user() + " --per-thread -- " + quoted_word(board.program("scenes_static")) + " recurse 100000");
    const FoldedStacks stacks = folded(work);
    CHECK(instructions_in(stacks) == work.count("instructions.retired"));

    const FoldedStacks marks = stacks_where(stacks, [](const std::string& stack) { return stack.ends_with(";mark"); });
    REQUIRE(marks.size() == 2);
    const std::string& deepest = marks.rbegin()->first;
    CHECK_THAT(marks.begin()->first, Catch::StartsWith("scenes_static;_start;") && Catch::EndsWith(";main;mark"));
    CHECK_THAT(deepest, Catch::EndsWith(";recurse;[deeper];mark"));
    CHECK(std::ranges::count(deepest, ';') == frames_shown + 2);

    // Each run but the last costs the same.
    const std::string outermost = deepest.substr(0, deepest.find(";recurse")) + ";recurse";
    const std::uint64_t each = stacks.at(outermost);
    const auto is_recursion = [](const std::string& stack) { return stack.ends_with(";recurse"); };
    CHECK((instructions_in(stacks_where(stacks, is_recursion)) + each / 2) / each == 100'000);
}

TEST_CASE("no name in an ELF file breaks a folded line") {
    const Workspace work;
    REQUIRE(work.shell("aarch64-linux-gnu-objcopy --redefine-sym $'tail_calls=a;b\\nc\\r' --redefine-sym 'mark=d 12' " +
                       quoted_word(workload("scenes_static")) + " 'x;y'")
                .status == 0);
    work.run(etm4_board.user() + " --per-thread -- './x;y' tails");
    const FoldedStacks stacks = folded(work);
    CHECK(instructions_in(stacks_where(stacks, [](const std::string& stack) {
              return stack.starts_with("x:y;_start;") && stack.ends_with(";main;a:b?c?;tail_last;d_12");
          })) == mark_instructions);
}

TEST_CASE("a file of RISC-V trace folds too, and --folded excludes the other listings") {
    const Workspace work;
    const std::string program = quoted_word(ntrace_board.program("scenes_static"));
    work.run(ntrace_board.user() + " --per-thread -- " + program + " leap");
    const auto unchanged = [](const std::string& frame) { return frame; };
    const FoldedStacks of_file =
        folded(work, "out/streams/encoder0.bin --format ntrace --src-bits 12 --elf " + program);
    CHECK_THAT(differing_stacks(renamed(of_file, unchanged), renamed(folded(work), unchanged)), Catch::Equals(""));
    const CommandResult both = work.tracefab("decode out --folded --pcs");
    CHECK(both.status == 2);
    CHECK_THAT(both.err, Catch::Contains("cannot be given with --folded"));
}

}  // namespace
}  // namespace tracefab::test
