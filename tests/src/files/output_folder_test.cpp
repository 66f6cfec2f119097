#include "files/output_folder.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "host/input_error.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

namespace fs = std::filesystem;

/// File contents by name. A folder has its name and a slash.
using Tree = std::map<std::string, std::string>;

const Tree perf_results{{"perf.data", "perf 1"}, {"report.json", "report 1"}, {"symfs/bin/a \"b\"\nc", "image"}};
const Tree sysfs_results{{"report.json", "report 2"}, {"snapshot/trace.bin", "trace"}};

Tree tree_of(const fs::path& folder) {
    Tree tree;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
        const std::string name = entry.path().lexically_relative(folder).string();
        tree[entry.is_directory() ? name + "/" : name] = entry.is_regular_file() ? read_file(entry.path()) : "";
    }
    return tree;
}

void stage(const OutputFolder& out, const Tree& results) {
    for (const auto& [name, content] : results) {
        write_file(out.staging() / name, content);
    }
}

void run_into(const fs::path& folder, const Tree& results) {
    OutputFolder out(folder);
    stage(out, results);
    out.commit();
}

Tree tree_of_fresh_run(const Tree& results) {
    const ScratchDir fresh;
    run_into(fresh.path(), results);
    return tree_of(fresh.path());
}

/// Runs in a child process, which gets SIGKILL at its nth stop for a system call. Returns whether it got that far.
bool run_until_killed(const fs::path& folder, const Tree& results, int stops) {
    const pid_t child = fork();
    if (child == 0) {
        try {
            if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 && raise(SIGSTOP) == 0) {
                run_into(folder, results);
                _exit(0);
            }
        } catch (const std::exception&) {
            _exit(2);
        }
        _exit(1);
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        stops-- == 0 ? kill(child, SIGKILL) : ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    }
    REQUIRE((WIFSIGNALED(status) || WEXITSTATUS(status) == 0));
    return WIFSIGNALED(status);
}

TEST_CASE("results appear at the commit, with a manifest of sizes and checksums") {
    const ScratchDir parent;
    OutputFolder out(parent / "new/out/");
    stage(out, {{"a/check", "123456789"}});
    CHECK(!fs::exists(parent / "new/out/a"));
    out.commit();
    // The check value of CRC-32.
    CHECK(tree_of(parent / "new/out") ==
          Tree{{".tracefab-manifest", "tracefab manifest, format 1\ncbf43926 9 \"a/check\"\n"},
               {"a/", ""},
               {"a/check", "123456789"}});
}

TEST_CASE("a run leaves nothing of the run before it") {
    const ScratchDir out;
    const Tree swapped{{"perf.data/inside", "now a folder"}, {"symfs", "now a file"}};
    const Tree& results = GENERATE(false, true) ? swapped : sysfs_results;
    run_into(out.path(), perf_results);
    fs::remove(out / "report.json");
    run_into(out.path(), results);
    CHECK(tree_of(out.path()) == tree_of_fresh_run(results));
}

TEST_CASE("a run that does not commit changes nothing") {
    const ScratchDir parent;
    run_into(parent / "used", perf_results);
    fs::create_directory(parent / "empty");
    const Tree before = tree_of(parent.path());
    stage(OutputFolder(parent / GENERATE("used", "empty", "new/deep")), sysfs_results);
    CHECK(tree_of(parent.path()) == before);
}

TEST_CASE("a second run at once is refused, and does not disturb the first") {
    const ScratchDir parent;
    OutputFolder first(parent / "out");
    stage(first, perf_results);
    fs::create_directory_symlink("out", parent / "alias");
    CHECK_THROWS_WITH(OutputFolder(parent / GENERATE("out", "alias")), Catch::Contains("another run is writing here"));
    first.commit();
    CHECK(tree_of(parent / "out") == tree_of_fresh_run(perf_results));
}

TEST_CASE("the user's other files stay") {
    const ScratchDir out;
    run_into(out.path(), perf_results);
    write_file(out / "notes", "mine");
    write_file(out / "symfs/bin/mine", "mine too");
    fs::create_directory(out / "empty");
    run_into(out.path(), sysfs_results);
    Tree expected = tree_of_fresh_run(sysfs_results);
    expected.insert(
        {{"notes", "mine"}, {"symfs/", ""}, {"symfs/bin/", ""}, {"symfs/bin/mine", "mine too"}, {"empty/", ""}});
    CHECK(tree_of(out.path()) == expected);
}

TEST_CASE("a user's file where a result would go is refused, early and at the commit") {
    const std::string obstacle = GENERATE("mkdir snapshot; echo mine > snapshot/trace.bin", "echo mine > snapshot",
                                          "mkdir -p snapshot/trace.bin", "mkdir ../other; ln -s ../other snapshot",
                                          "mkdir snapshot; ln -s ../../absent snapshot/trace.bin");
    const ScratchDir parent;
    run_into(parent / "out", perf_results);
    REQUIRE(shell("cd " + quoted_word(parent / "out") + "; " + obstacle).status == 0);
    const Tree before = tree_of(parent.path());
    {
        OutputFolder out(parent / "out");
        out.reserve("report.json");
        CHECK_THROWS_WITH(out.reserve("snapshot/trace.bin"),
                          Catch::Contains("out/snapshot") && Catch::Contains("in the way"));
        stage(out, sysfs_results);
        CHECK_THROWS_AS(out.commit(), InputError);
    }
    CHECK(tree_of(parent.path()) == before);
}

TEST_CASE("a user's file in place of one of ours is refused, whether it came before or during the run") {
    const std::string change =
        GENERATE("printf 'perf 2' > perf.data", "mv perf.data ../kept; ln -s ../kept perf.data",
                 "mv symfs ../kept; ln -s ../kept symfs", "rm perf.data; mkdir perf.data",
                 "echo mine > .tracefab-manifest", "mv .tracefab-manifest ..; ln -s ../.tracefab-manifest");
    const ScratchDir parent;
    run_into(parent / "out", perf_results);
    {
        OutputFolder out(parent / "out");
        stage(out, sysfs_results);
        REQUIRE(shell("cd " + quoted_word(parent / "out") + "; " + change).status == 0);
        CHECK_THROWS_AS(out.commit(), InputError);
    }
    const Tree before = tree_of(parent.path());
    CHECK(before.at("out/report.json") == "report 1");
    CHECK_THROWS_AS(OutputFolder(parent / "out"), InputError);
    CHECK(tree_of(parent.path()) == before);
}

TEST_CASE("an edit during the run is noticed, though it keeps an old file's size and time") {
    const ScratchDir parent;
    run_into(parent / "out", perf_results);
    // So that the file is older than the next run by any file system's clock.
    REQUIRE(shell("cd " + quoted_word(parent.path()) +
                  "; until touch now; [ now -nt out/.tracefab-manifest ]; do :; done; touch -r out/perf.data then")
                .status == 0);
    OutputFolder out(parent / "out");
    stage(out, sysfs_results);
    REQUIRE(shell("cd " + quoted_word(parent / "out") + "; printf 'perf 2' 1<> perf.data; touch -r ../then perf.data")
                .status == 0);
    CHECK_THROWS_WITH(out.commit(), Catch::Contains("perf.data: is in the way"));
}

TEST_CASE("a manifest cannot name a file outside its folder") {
    const ScratchDir parent;
    write_file(parent / "precious", "123456789");
    const std::string name = GENERATE_REF(as<std::string>{}, "../precious", "sub/../../precious", "link/precious", "/");
    const std::string manifest = GENERATE("out/.tracefab-manifest", "out/.tracefab-staging/next-manifest");
    write_file(parent / manifest, "tracefab manifest, format 1\ncbf43926 9 \"" +
                                      (name == "/" ? (parent / "precious").string() : name) + "\"\n");
    fs::create_directory(parent / "out/sub");
    fs::create_directory_symlink("..", parent / "out/link");
    CHECK_THROWS_AS(run_into(parent / "out", perf_results), InputError);
    CHECK(read_file(parent / "precious") == "123456789");
}

TEST_CASE("a user's file under the name of the staging folder is refused") {
    const ScratchDir out;
    const fs::path mine = out / GENERATE(".tracefab-staging", ".tracefab-staging/mine");
    write_file(mine, "mine");
    CHECK_THROWS_WITH(OutputFolder(out.path()), Catch::Contains("in the way"));
    CHECK(read_file(mine) == "mine");
}

TEST_CASE("a folder that cannot be made is refused, and nothing is left") {
    const ScratchDir parent;
    write_file(parent / "file", "mine");
    const fs::path name = GENERATE(as<fs::path>{}, "file", "file/out", "new/" + std::string(300, 'x'));
    CHECK_THROWS_AS(OutputFolder(parent / name), InputError);
    CHECK_THROWS_AS(OutputFolder(""), InputError);
    CHECK(tree_of(parent.path()) == Tree{{"file", "mine"}});
}

TEST_CASE("a run that is killed at any system call leaves the old results or, once recovered, the new") {
    const Tree old_tree = tree_of_fresh_run(perf_results);
    const Tree new_tree = tree_of_fresh_run(sysfs_results);
    int kills_in_mid_commit = 0;
    bool killed = true;
    for (int stops = 0; killed; stops += 2) {
        CAPTURE(stops);
        const ScratchDir out;
        run_into(out.path(), perf_results);
        killed = run_until_killed(out.path(), sysfs_results, stops);
        Tree visible = tree_of(out.path());
        std::erase_if(visible, [](const auto& entry) { return entry.first.starts_with(".tracefab-staging"); });
        REQUIRE(!(visible.contains("perf.data") && visible.contains("snapshot/trace.bin")));
        kills_in_mid_commit += visible != old_tree && visible != new_tree ? 1 : 0;

        { const OutputFolder refused_later(out.path()); }
        const Tree recovered = tree_of(out.path());
        REQUIRE((recovered == new_tree || (recovered == old_tree && visible == old_tree)));
    }
    CHECK(kills_in_mid_commit >= 5);
}

}  // namespace
}  // namespace tracefab::test
