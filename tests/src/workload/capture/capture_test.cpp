#include "workload/capture/capture.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "host/binary_file.hpp"
#include "src/workload/capture/captured.hpp"
#include "src/workload/capture/tree_replay.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

std::size_t blocks_that_contradict_the_images(const Replayed& run) {
    return std::count_if(run.blocks.begin(), run.blocks.end(),
                         [&run](const Block& block) { return !agrees_with_images(block, run.mappings); });
}

std::string refusal_of(const CaptureOptions& options) {
    try {
        capture_all(options);
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

TEST_CASE("a replay equals QEMU's single-step log, and its blocks agree with its images") {
    const std::string name = GENERATE("sort", "hello", "hello_fixed", "hello_static_pie", "late_library");
    CAPTURE(name);
    const Captured run = capture_all({.command = {workload(name)}});
    CHECK(bool{run.addresses == single_step({workload(name)})});
    CHECK(blocks_that_contradict_the_images(run) == 0);
    CHECK(run.result.warnings.empty());
    CHECK(run.result.end == CaptureEnd::Exited);
}

TEST_CASE("the sort has every kind of user waypoint, and a trap after each system call") {
    const Captured run = capture_all({.command = {workload("sort")}});
    std::set<BranchKind> kinds;
    for (const Block& block : run.blocks) {
        kinds.insert(block.branch);
    }
    using enum BranchKind;
    CHECK(kinds == std::set{None, Barrier, Jump, Conditional, Call, IndirectJump, IndirectCall, Return});
    std::vector<std::uint32_t> calls;
    for (const auto& [trap, request] : run.traps) {
        calls.push_back(request.system_call);
        CHECK(trap.kind == TrapKind::SystemCall);
        CHECK(instruction_at(run.mappings, Address{raw(trap.return_address) - 4}).value().system_call);
        CHECK(request.exits == (request.system_call == 94));
    }
    CHECK(calls == std::vector<std::uint32_t>{64, 64, 64, 94});
}

TEST_CASE("a program keeps its streams and its exit status") {
    const ScratchDir scratch;
    write_file(scratch / "in", "3 1 2");
    const Captured run = capture_all({.command = {workload("hello")}}, scratch / "in");
    CHECK(run.out == "hello, 3 numbers: 1 2 3\n");
    CHECK(capture_all({.command = {workload("late_library")}}).result.exit_status == 3);
}

TEST_CASE("libraries are carried whole, under their names in the sysroot") {
    const Captured run = capture_all({.command = {workload("late_library")}});
    std::vector<std::string> paths;
    for (const Mapping& mapping : run.mappings) {
        paths.push_back(mapping.path);
    }
    REQUIRE(paths == std::vector<std::string>{std::filesystem::canonical(workload("late_library")),
                                              "/lib/ld-linux-aarch64.so.1", "/lib/libc.so.6", "/lib/libm.so.6"});
    CHECK(bool{*run.mappings.back().file == read_whole_file("/usr/aarch64-linux-gnu/lib/libm.so.6")});
}

TEST_CASE("two captures of one command have the same bytes") {
    const std::string first = capture_all({.command = {workload("hello")}}).file;
    setenv("LD_BIND_NOW", "1", 1);
    const std::string second = capture_all({.command = {workload("hello")}}).file;
    unsetenv("LD_BIND_NOW");
    CHECK(bool{first == second});
}

TEST_CASE("the program gets only the environment that it is given") {
    CHECK(capture_all({.command = {workload("mishap"), "environment"}}).out == "empty");
    CHECK(capture_all({.command = {workload("mishap"), "environment"}, .environment = {"A=b,c"}}).out == "A=b,c");
}

TEST_CASE("a million instructions without a branch are one block") {
    const Captured run = capture_all({.command = {workload("straight")}});
    CHECK(std::count_if(run.blocks.begin(), run.blocks.end(),
                        [](const Block& block) { return block.count > 1'000'000; }) == 1);
}

TEST_CASE("a run longer than the ring and than a chunk stays true") {
    const Captured run = capture_all({.command = {workload("sort"), "50"}});
    CHECK(run.blocks.size() > 2U << 18U);
    CHECK(run.result.exit_status == 0);
}

TEST_CASE("sleeps are recorded as long as they were asked for") {
    const Captured run = capture_all({.command = {workload("mishap"), "sleeps"}});
    std::vector<std::uint64_t> sleeps;
    for (const auto& entry : run.traps) {
        if (entry.request.system_call == 101 || entry.request.system_call == 115) {
            sleeps.push_back(whole_nanoseconds(entry.request.sleep));
        }
    }
    CHECK(sleeps == std::vector<std::uint64_t>{1'500'000, 2'000'000, 2'000'000, 0, 0});
}

TEST_CASE("a limit keeps exactly the first instructions") {
    const std::vector<Address> whole = single_step({workload("sleep"), "0"});
    const std::size_t all = whole.size();
    for (const std::size_t limit : std::vector<std::size_t>{0, 1, 2, 3, 1000, 1001, all - 1, all, all + 1}) {
        CAPTURE(limit);
        const Captured run = capture_all({.command = {workload("sleep"), "0"}, .max_instructions = limit});
        CHECK(bool{run.addresses == std::vector(whole.data(), whole.data() + std::min(limit, all))});
        CHECK(run.result.end == (limit < all ? CaptureEnd::Limit : CaptureEnd::Exited));
        CHECK(blocks_that_contradict_the_images(run) == 0);
    }
}

TEST_CASE("a limit cuts a loop that makes no system call") {
    CHECK(capture_all({.command = {workload("spin")}, .max_instructions = 100'001}).addresses.size() == 100'001);
}

TEST_CASE("nothing from beyond the limit reaches the outside") {
    const std::uint64_t to_start = capture_all({.command = {workload("mishap"), "environment"}}).addresses.size();
    const Captured run =
        capture_all({.command = {workload("mishap"), "chatter"}, .max_instructions = to_start + 20'000});
    const std::size_t writes = std::count_if(run.traps.begin(), run.traps.end(),
                                             [](const auto& entry) { return entry.request.system_call == 64; });
    CHECK(writes > 0);
    CHECK(run.out.size() == writes);
}

TEST_CASE("paths may hold spaces and commas") {
    const ScratchDir scratch;
    const std::filesystem::path folder = scratch / "a, b=c";
    std::filesystem::create_directories(folder);
    std::filesystem::copy(build_dir() / "lib/tracefab/qemu_capture.so", folder / "plug,in.so");
    std::filesystem::copy(workload("hello"), folder / "-a long, odd program name");
    std::filesystem::create_directory_symlink("/usr/aarch64-linux-gnu", folder / "sys,root");
    const Captured run = capture_all({.command = {folder / "-a long, odd program name", "-h"},
                                      .output = folder / "a, b.tfr",
                                      .plugin = folder / "plug,in.so",
                                      .sysroot = folder / "sys,root"});
    CHECK(run.out == "hello, 0 numbers:\n");
    CHECK(Replay(folder / "a, b.tfr").name() == "-a long, odd pr");
}

TEST_CASE("what cannot be recorded is refused with the fix, and leaves an earlier recording alone") {
    const ScratchDir scratch;
    const std::filesystem::path output = scratch / "out" / "run.tfr";
    write_file(output, "earlier");
    write_file(scratch / "script", "#!/bin/sh\n");
    write_file(scratch / "text", "words");
    write_file(scratch / "unexecutable", read_file(workload("sort")));
    const auto refusal = [&output](const std::string& program, CaptureOptions options = {}) {
        options.command = {program};
        options.output = output;
        return refusal_of(options);
    };
    CHECK_THAT(refusal("/bin/true"), Contains("wrong architecture") && Contains("aarch64-linux-gnu-gcc"));
    CHECK_THAT(refusal(scratch / "absent"), Contains("absent: there is no such program"));
    CHECK_THAT(refusal(scratch.path()), Contains("there is no such program"));
    CHECK_THAT(refusal(scratch / "script"), Contains("is a script"));
    CHECK_THAT(refusal(scratch / "text"), Contains("not an ELF file"));
    CHECK_THAT(refusal(scratch / "unexecutable"), Contains("chmod +x"));
    CHECK_THAT(refusal("/usr/aarch64-linux-gnu/lib/crt1.o"), Contains("object file"));
    CHECK_THAT(refusal(workload("hello"), {.sysroot = scratch.path()}),
               Contains("/lib/ld-linux-aarch64.so.1") && Contains("--sysroot"));
    CHECK_THAT(refusal(workload("sort"), {.sysroot = scratch / "absent"}), Contains("not a folder"));
    CHECK_THAT(refusal(workload("sort"), {.plugin = scratch / "absent"}), Contains("plugin is missing"));
    CHECK_THAT(refusal(workload("sort"), {.plugin = scratch / "text"}), Contains("does not load our plugin"));
    CHECK_THAT(refusal(workload("sort"), {.level = "armv7"}), Contains("armv8.0") && Contains("armv8.2"));
    CHECK_THAT(refusal_of({.output = output}), Contains("no program"));

    CHECK(read_file(output) == "earlier");
    CHECK(std::distance(std::filesystem::directory_iterator(output.parent_path()), {}) == 1);
}

TEST_CASE("an output that cannot or must not be written is refused") {
    const ScratchDir scratch;
    const std::filesystem::path program = scratch / "sort";
    std::filesystem::copy(workload("sort"), program);
    CHECK_THAT(refusal_of({.command = {program}, .output = program}), Contains("would replace the program"));
    CHECK_THAT(refusal_of({.command = {program}, .output = scratch.path()}), Contains("not a regular file"));
    CHECK_THAT(refusal_of({.command = {program}, .output = scratch / "absent/a.tfr"}), Contains("does not exist"));
}

TEST_CASE("two shipped recordings stay in format 1, to show that it still opens") {
    const std::string name = GENERATE("sort", "sleep");
    const std::filesystem::path path = source_dir() / "traces" / (name + ".tfr");
    CHECK(read_file(path).starts_with(std::string_view("TFRECORD\1\0\0\0", 12)));
    CHECK(replay_sound_tree(path).tasks.size() == 1);
}

TEST_CASE("the shipped recordings equal the single-step log of the programs inside them") {
    const std::string name = GENERATE("sort", "sleep", "sort-rv64");
    const Replayed run = replay_all(source_dir() / "traces" / (name + ".tfr"));
    REQUIRE(run.mappings.size() == 1);
    CHECK(run.mappings.front().path == "/" + name.substr(0, name.find('-')));
    const ScratchDir scratch;
    write_whole_file(scratch / name, *run.mappings.front().file);
    std::filesystem::permissions(scratch / name, std::filesystem::perms::owner_all);
    CHECK(bool{run.addresses == single_step_less_ecalls({scratch / name})});
}

}  // namespace
}  // namespace tracefab::test
