// Programs of several tasks. guests/family.cpp says what each scene does.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "host/binary_file.hpp"
#include "src/workload/capture/captured.hpp"
#include "src/workload/capture/tree_replay.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t cause_bytes = 1;
constexpr std::uint32_t effect_bytes = 2;

struct CapturedTree {
    explicit CapturedTree(CaptureOptions options) {
        options.output = path;
        std::tie(result, out) = capture_quietly(options);
        tree = replay_sound_tree(path);
    }

    ReplayedTree without_the_cause() const {
        return replay_tree(path, Favoured::Oldest, [](const KernelRequest& one) { return one.printed == cause_bytes; });
    }
    std::string warnings() const { return Catch::Detail::stringify(result.warnings); }

    ScratchDir scratch;
    std::filesystem::path path = scratch / "tree.tfr";
    CaptureResult result;
    std::string out;
    ReplayedTree tree;
};

CaptureOptions scene(std::vector<std::string> words, CaptureOptions options = {}) {
    words.insert(words.begin(), workload("family"));
    options.command = words;
    return options;
}

/// After a fork, QEMU logs both processes to one file.
bool is_interleaving(const std::vector<Address>& log, const std::vector<Address>& one,
                     const std::vector<Address>& other) {
    std::set<std::size_t> taken_from_one{0};
    for (std::size_t line = 0; line < log.size(); ++line) {
        std::set<std::size_t> next;
        for (const std::size_t taken : taken_from_one) {
            if (taken < one.size() && one[taken] == log[line]) {
                next.insert(taken + 1);
            }
            if (line - taken < other.size() && other[line - taken] == log[line]) {
                next.insert(taken);
            }
        }
        taken_from_one = next;
    }
    return !taken_from_one.empty() && log.size() == one.size() + other.size();
}

std::vector<Address> since_exec(const ReplayedTask& task) {
    return {task.addresses.begin() + static_cast<std::ptrdiff_t>(task.instructions_before_exec), task.addresses.end()};
}

TEST_CASE("the shipped fork equals the single-step log of the program inside it") {
    const auto [name, to_child] = GENERATE(table<std::string, std::uint64_t>({{"fork", 0}, {"fork-rv64", 4}}));
    const ReplayedTree tree = replay_sound_tree(source_dir() / "traces" / (name + ".tfr"));
    REQUIRE(tree.tasks.size() == 2);
    const ReplayedTask& parent = tree.tasks[0];
    const ReplayedTask& child = tree.tasks[1];
    REQUIRE(parent.description.initial_mappings.size() == 1);
    const Mapping& program = parent.description.initial_mappings.front();
    CHECK(program.path == "/fork");
    const ScratchDir scratch;
    write_whole_file(scratch / "fork", *program.file);
    std::filesystem::permissions(scratch / "fork", std::filesystem::perms::owner_all);
    CHECK(is_interleaving(single_step_less_ecalls({scratch / "fork"}), parent.addresses, child.addresses));

    // The parent prints, forks, prints, waits, prints and exits. The child prints, sleeps, prints and exits.
    REQUIRE(parent.requests.size() == 6);
    REQUIRE(child.requests.size() == 4);
    CHECK(parent.requests[0].printed == std::string_view("before the fork\n").size());
    CHECK(parent.requests[1].starts == TaskId{1001});
    CHECK(child.addresses.front() == parent.traps[1].return_address + to_child);
    CHECK(bool{parent.requests[3].awaits == std::vector{Milestone{TaskId{1001}, Milestone::exit}}});
    CHECK(child.requests[1].sleep.count() == seconds(1).count());
}

TEST_CASE("a child that execs beside threads equals the single-step log of its new program") {
    const std::string name = GENERATE("tree", "tree_fixed", "rv64/tree", "rv64/tree_fixed");
    const std::string other = std::filesystem::canonical(workload(name).replace_filename("hello"));
    const CapturedTree run({.command = {workload(name), other}});
    REQUIRE(run.tree.tasks.size() == 5);
    CHECK(bool{since_exec(run.tree.tasks[1]) == single_step_less_ecalls({other})});
    CHECK(run.tree.tasks[1].description.thread_of == TaskId{});
    for (std::size_t thread = 2; thread < 5; ++thread) {
        CHECK(run.tree.tasks[thread].description.thread_of == TaskId{1000});
    }
    CHECK(run.result.warnings.empty());
}

TEST_CASE("an exec is followed after posix_spawn, and after closing every other descriptor") {
    const CapturedTree run(scene({GENERATE("spawn", "exec"), workload("sort"), "1"}));
    const ReplayedTask& child = run.tree.tasks.at(1);
    CHECK(bool{since_exec(child) == single_step({workload("sort"), "1"})});
    const auto exec = std::find_if(child.requests.begin(), child.requests.end(), [](auto& one) { return one.exec; });
    REQUIRE(exec != child.requests.end());
    CHECK(exec->exec == "sort");
    CHECK(exec->mappings.size() == 1);
}

TEST_CASE("a program that came by exec can return from a signal handler") {
    const CapturedTree run(scene({"exec", workload("mishap"), "handled_signal"}));
    CHECK(run.tree.tasks.at(1).requests.back().system_call == 94);
}

TEST_CASE("an exec keeps the name and the environment") {
    CHECK(CapturedTree(scene({"environment", "A=1,2", "B=3"})).out == "its name A=1,2 B=3");
    CHECK(CapturedTree(scene({"environment", "QEMU_CPU=none"})).out == "its name QEMU_CPU=none");
}

TEST_CASE("no replay has an effect before its cause") {
    const std::string name =
        GENERATE("fork", "wait", "waitid", "stop", "join", "futex", "shared_futex", "pipe", "moved_pipe", "socket_pair",
                 "event", "closed_pipe", "pipe_of_exit", "pipe_of_crash", "pipe_of_exec", "handler_when_blocked",
                 "handler_when_running", "handler_when_asleep", "sigwait", "sigchld", "vfork", "vfork_exec", "library",
                 "exec_from_thread", "first_thread_exits");
    CAPTURE(name);
    const CapturedTree run(scene({name}));
    CHECK(run.tree.tasks.size() == 2);
    CHECK(run.tree.prints_of(effect_bytes) == 1);
    CHECK(run.without_the_cause().prints_of(effect_bytes) == 0);
}

TEST_CASE("no replay of an RV64 tree has an effect before its cause") {
    const std::string name = GENERATE("join", "handler_when_running", "vfork_exec", "library");
    CAPTURE(name);
    const CapturedTree run({.command = {workload("rv64/family"), name}});
    CHECK(run.tree.prints_of(effect_bytes) == 1);
    CHECK(run.without_the_cause().prints_of(effect_bytes) == 0);
}

TEST_CASE("an exec of a program for the other instruction set is not followed") {
    const auto [first, other] =
        GENERATE(table<std::string, std::string>({{"family", "rv64/sort"}, {"rv64/family", "sort"}}));
    const CapturedTree run({.command = {workload(first), "exec", workload(other)}});
    CHECK(run.tree.tasks.at(1).instructions_before_exec == 0);
    CHECK_THAT(run.warnings(), Catch::Contains(workload(other)) && Catch::Contains("wrong architecture"));
}

TEST_CASE("tasks that only happened to run in turn are free") {
    CHECK(CapturedTree(scene({"unrelated"})).without_the_cause().prints_of(effect_bytes) == 1);
}

TEST_CASE("a vfork parent does not wait for the new program to end") {
    const CapturedTree run(scene({"vfork_exec"}));
    const auto is_exit = [](const KernelRequest& request) { return request.exits; };
    CHECK(replay_tree(run.path, Favoured::Oldest, is_exit).prints_of(effect_bytes) == 1);
}

TEST_CASE("no replay has a death before its killer") {
    const std::string name = GENERATE("kill_blocked", "kill_running", "kill_asleep", "kill_newborn",
                                      "exit_over_blocked", "exit_over_running", "exec_over_running");
    CAPTURE(name);
    const CapturedTree run(scene({name}, {.max_sleep = seconds(10)}));
    CHECK(run.result.end == CaptureEnd::Exited);
    CHECK(run.result.warnings.empty());
    CHECK(run.tree.tasks.at(1).requests.back().sleep.count() == 0);
    CHECK_FALSE(run.without_the_cause().tasks.at(1).has_ended);
}

TEST_CASE("a fault ends the task that made it, and takes its threads along") {
    const std::string name = GENERATE("child_faults", "thread_faults");
    const CapturedTree run(scene({name}));
    CHECK(run.tree.tasks.at(1).traps.back().kind == TrapKind::DataFault);
    CHECK_THAT(run.warnings(), Catch::Contains("died of signal 11"));
    const auto is_fault = [](const KernelRequest& request) { return request.exits && request.system_call == 0; };
    CHECK_FALSE(replay_tree(run.path, Favoured::Oldest, is_fault).tasks.front().has_ended);
}

TEST_CASE("a clone that fails takes no ID") {
    CHECK(CapturedTree(scene({"failed_clone"})).tree.tasks.size() == 2);
}

TEST_CASE("an exec of a script or a foreign program ends the task, and is named") {
    const ScratchDir scratch;
    write_file(scratch / "script", "#!/bin/sh\necho from the script\n");
    std::filesystem::permissions(scratch / "script", std::filesystem::perms::owner_all);
    const CapturedTree script(scene({"spawn", scratch / "script"}));
    CHECK(script.out == "from the script\n");
    CHECK(script.tree.tasks.at(1).requests.back().system_call == 221);
    CHECK_THAT(script.warnings(), Catch::Contains(scratch / "script") && Catch::Contains("is a script"));
    CHECK_THAT(CapturedTree(scene({"exec", "/bin/true"})).warnings(),
               Catch::Contains("/bin/true") && Catch::Contains("wrong architecture"));
    CHECK(CapturedTree(scene({"exec", scratch / "absent"})).result.warnings.empty());
}

TEST_CASE("two files under one path are both kept, with a warning") {
    const ScratchDir scratch;
    std::filesystem::copy(workload("sort"), scratch / "one");
    std::filesystem::copy(workload("sleep"), scratch / "other");
    const CapturedTree run(scene({"two_files", scratch / "one", scratch / "other", scratch / "same"}));
    CHECK_THAT(run.warnings(), Catch::Contains("two different files") && Catch::Contains("/same~2"));
}

TEST_CASE("a tree whose tasks race has the same bytes every time") {
    const std::string first = read_file(CapturedTree(scene({"cousins"})).path);
    for (int run = 0; run < 5; ++run) {
        CHECK(bool{read_file(CapturedTree(scene({"cousins"})).path) == first});
    }
}

TEST_CASE("a thousand short lives are all recorded") {
    CHECK(CapturedTree(scene({GENERATE("many", "many_threads"), "1000"})).tree.tasks.size() == 1001);
}

TEST_CASE("the instruction limit is for all tasks together") {
    const CapturedTree run(scene({"chatter", "3"}, {.max_instructions = 400'000}));
    std::size_t instructions = 0;
    std::size_t writes = 0;
    for (const ReplayedTask& task : run.tree.tasks) {
        instructions += task.addresses.size();
        writes +=
            std::count_if(task.requests.begin(), task.requests.end(), [](auto& one) { return one.system_call == 64; });
    }
    CHECK(instructions == 400'000);
    CHECK(run.out.size() <= writes);
    CHECK(run.result.end == CaptureEnd::Limit);
}

TEST_CASE("sleeps count towards the limit along a chain of tasks, and not side by side") {
    const CaptureOptions limit{.max_sleep = milliseconds(35)};
    const CapturedTree in_turn(scene({"naps_in_turn", "9"}, limit));
    CHECK(in_turn.result.end == CaptureEnd::Limit);
    CHECK(in_turn.out == "ccc");
    CHECK(CapturedTree(scene({"naps_side_by_side", "9"}, limit)).out == "ccccccccc");
    CHECK(CapturedTree(scene({"sleepers", "2"}, limit)).result.end == CaptureEnd::Limit);
}

TEST_CASE("a child that outlives the first process is recorded to its end") {
    const CapturedTree run(scene({"orphan"}));
    CHECK(run.tree.prints_of(effect_bytes) == 1);
    CHECK(run.result.warnings.empty());
}

TEST_CASE("no process outlives the capture, not even a daemon") {
    const auto [name, end] = GENERATE(table<std::string, CaptureEnd>({{"blocked_daemon", CaptureEnd::Exited},
                                                                      {"foreign_daemon", CaptureEnd::Exited},
                                                                      {"running_daemon", CaptureEnd::Limit},
                                                                      {"interrupt", CaptureEnd::Interrupted}}));
    CAPTURE(name);
    const CapturedTree run(scene({name}, {.max_instructions = end == CaptureEnd::Limit ? 1'000'000 : UINT64_MAX}));
    CHECK(run.result.end == end);
    CHECK((run.warnings().find("outlived") != std::string::npos) == (end == CaptureEnd::Exited));
    CHECK(kill(std::stoi(run.out), 0) == -1);
    CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

}  // namespace
}  // namespace tracefab::test
