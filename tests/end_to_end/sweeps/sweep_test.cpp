#include <bit>
#include <set>

#include "end_to_end/sweeps/sweep_space.hpp"
#include "end_to_end/terminal.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

TEST_CASE("each row of a sweep is what its command gives") {
    const SweepSpace space;
    const CommandResult result = space.sweep(
        "ring.json --vary session.aux_size=4KiB,1MiB --vary clocks.atb=100MHz..400MHz:150MHz --set tmc_etf0.size=8K "
        "--measure harvests.-1.size --out sweep");
    CHECK(space.column("clocks.atb", "sweep") == Texts{"100MHz", "250MHz", "400MHz", "100MHz", "250MHz", "400MHz"});
    CHECK(space.column("status", "sweep") == Texts{"fail", "fail", "fail", "pass", "pass", "pass"});
    CHECK_THAT(result.out, Catch::Matches(R"([^]*\n4KiB +loss\* +loss\* +loss\*\n1MiB +ok +ok +ok\n[^]*)"));
    CHECK(space.query(".points[4].values | map(.number)", "sweep") == "[1048576,250000000]");
    for (const CsvRow& row : space.rows("sweep")) {
        const int status = space.shell("PATH=" + quoted_word(build_dir() / "bin") + " && " + row.at("command")).status;
        CHECK(status == (row.at("status") == "pass" ? 0 : 1));
        for (const char* path : {"outcome", "time_ns", "bytes.delivered", "instructions.missing"}) {
            CHECK(row.at(path) == space.report(path).scalar());
        }
        CHECK(row.at("harvests.-1.size") + "\n" == space.shell("jq '.harvests[-1].size' out/report.json").out);
        CHECK(row.at("bytes.lost") + "\n" == space.shell("jq '.bytes.lost | add // 0' out/report.json").out);
    }
}

TEST_CASE("a range follows its parameter's unit and steps") {
    const SweepSpace space;
    const auto values = [&space](const std::string& path, const std::string& range) {
        space.sweep("ring.json --limit 1us --vary " + path + "=" + range + " --out out");
        return space.column(path);
    };
    CHECK(values("tmc_etf0.size", "3000..20000") == Texts{"4KiB", "8KiB", "16KiB"});
    CHECK(values("tmc_etf0.size", "1K..16K:x4,2K") == Texts{"1KiB", "4KiB", "16KiB", "2K"});
    CHECK(values("memory.write_latency", "1us..3us") == Texts{"1us", "2us", "3us"});
    CHECK(values("memory.write_latency", "1us..2us") == Texts{"1us", "2us"});
    CHECK(values("memory.write_latency", "0..1us:400ns") == Texts{"0ns", "400ns", "800ns"});
    CHECK(values("cpu0.ipc", "0.8..1") == Texts{"0.8", "0.9", "1"});
    CHECK(values("session.event", R"('cs_etm/@tmc_etr0\,cycacc/u,cs_etm//u')") ==
          Texts{"cs_etm/@tmc_etr0,cycacc/u", "cs_etm//u"});
}

TEST_CASE("a bad sweep is refused before it writes anything") {
    const SweepSpace space;
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "nothing varies"},
             {"--vary tmc_etf0.size", "something is missing"},
             {"--vary tmc_etf0.size=1K,,2K", "something is missing"},
             {"--vary tmc_etf0.szie=1K..4K", R"(did you mean "size")"},
             {"--vary tmc_etf0.size=3K", "not a power of two"},
             {"--vary tmc_etf0.size=1K..8K:1K", "3 KiB is not a power of two"},
             {"--vary tmc_etf0.size=8K..1K", "backwards"},
             {"--vary tmc_etf0.size=5K..7K", "no value in that range"},
             {"--vary tmc_etf0.size=1K,1024", "twice"},
             {"--vary tmc_etf0.size=1K --find tmc_etf0.size=1K..4K", "varied twice"},
             {"--vary memory.write_latency=0..1us:0", "more than 0"},
             {"--vary memory.write_latency=0..1us:x2", "starts above 0"},
             {"--vary memory.write_latency=1ns..1s:1ns", "1000000000 points, and the limit is 100,000"},
             {"--vary memory.write_latency=1ns..1us --vary memory.read_latency=0..100ns", "101000 points"},
             {"--vary session.buffer_size=1M", "sysfs session"},
             {"--find tmc_etf0.size=4K", "give a range"},
             {"--find etm0.cpu=cpu0..cpu1", "no parameter with a range"},
             {"--vary session.aux_size=4096,8192", "needs a unit"},
             {"--vary driver.etr_buffer=flat,sg,FLAT", "twice"},
             {"--seeds 1 --measure status", "of their own"},
             {"--seeds 1 --gather", "there is no sweep here"},
             {"--seeds 1 --slurm --sbatch=--array=1-2", "with --tasks"},
             {"--seeds 1 --slurm --sbatch=-Mother", "SLURM_CLUSTERS"},
             {"--seeds 2", "nothing here is random"},
             {"--seeds 1 --shard 3/2", "from 1 to N"},
             {"--seeds 1 --slurm --tasks 1002", "1,001"}}) {
        CHECK_THAT(space.sweep("ring.json --out out " + arguments, 2).err, Contains(cause));
        CHECK(!exists(space.out()));
    }
}

TEST_CASE("a sweep leaves trace only if asked to, and replaces no file of the user's") {
    const SweepSpace space;
    const std::string sweep = "ring.json --vary tmc_etf0.size=4K,8K --out out";
    create_directory(space / "tmp");
    REQUIRE(space.shell("TMPDIR=tmp " + tracefab_program() + " sweep " + sweep).status == 0);
    CHECK(is_empty(space / "tmp"));
    CHECK(space.shell("find out -name perf.data -o -size +16k").out.empty());
    space.sweep(sweep + " --keep");
    for (const CsvRow& row : space.rows()) {
        CHECK(space.shell("jq .time_ns out/" + row.at("folder") + "/report.json").out == row.at("time_ns") + "\n");
    }
    CHECK_THAT(space.tracefab("run ring.json").err, Contains("out: it holds a sweep"));
    CHECK(space.rows().size() == 2);
    write_file(space.out() / "results.csv", "my notes");
    CHECK_THAT(space.sweep(sweep, 2).err, Contains("results.csv: is in the way"));
    CHECK(read_file(space.out() / "results.csv") == "my notes");
}

TEST_CASE("a search gives the smallest ring that holds the trace") {
    const SweepSpace space;
    space.run("ring.json");
    const std::uint64_t smallest = std::bit_ceil(space.count("harvests.0.size"));
    const CommandResult result = space.sweep("ring.json --find session.aux_size=4KiB..64MiB --out sweep");
    CHECK(space.query(".found[0] | [.holds, .holds_at.number, .fails_at.number, .crossings]", "sweep") ==
          "[\"from\"," + std::to_string(smallest) + "," + std::to_string(smallest / 2) + ",1]");
    CHECK(result.err.empty());
    space.sweep("ring.json --find session.aux_size=4KiB..8KiB --out sweep", 1);
    CHECK(space.query(".found[0].holds", "sweep") == "nowhere");
}

TEST_CASE("a search warns of a second crossing") {
    const SweepSpace space;
    space.write_config("window.json", R"("workload": "sort.tfr", "limit": "1 us",
        "expect": {"outcome": "limit", "buffers.0.size": {"min": "2 MiB", "max": "4 MiB"}})");
    const CommandResult result = space.sweep("window.json --find session.aux_size=1MiB..16MiB --out out");
    CHECK_THAT(result.err, Contains("more than one crossing: 1MiB..2MiB, 4MiB..8MiB"));
    CHECK_THAT(result.out, Contains("hold from session.aux_size=2MiB"));
}

TEST_CASE("a seed changes a script's branches and an interconnect's jitter") {
    const SweepSpace space;
    const std::string script = "--workload " + shipped("traces/fork-exec.json");
    const std::string jitter = "--platform db410c --set interconnect.jitter=5us";
    for (const auto& [random, figure] : {std::pair{script, "bytes.produced"}, {jitter, "time_ns"}}) {
        remove_all(space / "sweep");
        space.sweep("ring.json --seeds 3 --out sweep " + random);
        const Texts seen = space.column(figure, "sweep");
        CHECK(std::set(seen.begin(), seen.end()).size() == 3);
        space.tracefab("run ring.json --seed 2 " + random);
        CHECK(space.report(figure).scalar() == seen.at(2));
    }
    CHECK_THAT(space.run("ring.json --seed 1").err, Contains("the seed has no effect"));
}

TEST_CASE("a crashed or refused point is recorded, and tried again next time") {
    const SweepSpace space;
    space.write_config("long.json", R"("workload": "sort.tfr", "for": "20 ms")");
    const std::string sweep = "long.json --vary session.aux_size=4MiB,4KiB --vary os.cpu=0,40 --out out";
    // The first point is under way once it has a child of its own, for the untraced run.
    const CommandResult result = space.shell("ulimit -c 0; " + tracefab_program() + " sweep -j 1 " + sweep + R"sh( &
        until point=$(pgrep -P $!) && pgrep -P "$point" || ! kill -0 $!; do :; done
        kill -SEGV "$point"; wait $!)sh");
    CHECK(result.status == 1);
    CHECK(space.column("status") == Texts{"crash", "error", "pass", "error"});
    CHECK_THAT(space.column("reason").at(0), Contains("signal 11"));
    CHECK_THAT(space.column("reason").at(1), Contains("there is no CPU 40"));
    CHECK_THAT(space.sweep(sweep, 1).out, Contains("Ran        3 points"));
    CHECK(space.column("status") == Texts{"pass", "error", "pass", "error"});
}

TEST_CASE("a sweep whose every point is refused is bad input, and does not claim its folder") {
    const SweepSpace space;
    const std::string sweep = "ring.json --vary tmc_etf0.size=4K,8K --out out";
    write_file(space / "notes.txt", "no recording");
    CHECK_THAT(space.sweep(sweep + " --workload notes.txt", 2).out, Contains("this is not a recording"));
    space.sweep(sweep);
}

TEST_CASE("a sweep that is at its first point holds its folder") {
    const SweepSpace space;
    Terminal terminal("cd " + quoted_word(space / "") + " && exec " + tracefab_program() +
                      " sweep ring.json --for 1000s --vary tmc_etf0.size=4K --out out");
    terminal.await("0 of 1 points");
    space.write_config("other.json", R"("workload": "sort.tfr")");
    CHECK_THAT(space.sweep("other.json --vary tmc_etf0.size=4K --out out", 2).err, Contains("the config differs"));
    terminal.type("\x03");
    terminal.await_end();
}

/// A script that passes for QEMU, and runs `text` for a capture. That can call the real one as qemu.
std::string qemu_wrapper(const std::string& text) {
    return "#!/bin/sh\nqemu() { " + quoted_word(qemu_user(*isa_named("aarch64"))) +
           " \"$@\"; }\n[ \"$1\" = -cpu ] || { qemu \"$@\"; exit; }\n" + text + "\n";
}

TEST_CASE("the results keep the warnings of the capture, and say if a search has no aim") {
    const SweepSpace space;
    space.write_config("fails.json", R"("program": [")" + workload("sort").string() + R"(", "1"])");
    write_file(space / "qemu-aarch64", qemu_wrapper("qemu \"$@\"\nexit 3"));
    permissions(space / "qemu-aarch64", std::filesystem::perms::owner_all);
    const std::string sweep = " sweep fails.json --find tmc_etf0.size=4K..8K --out out";
    for (const char* manner : {"", " --gather"}) {
        REQUIRE(space.shell("PATH=$PWD:$PATH " + tracefab_program() + sweep + manner).status == 0);
        CHECK_THAT(space.query(".warnings"), Contains("exited with status 3") && Contains("even with trace lost"));
    }
}

TEST_CASE("a killed sweep resumes where it was") {
    const SweepSpace space;
    const std::string sweep = "ring.json --vary memory.write_latency=1ns..12ns -j 1 --out ";
    create_directory(space / "tmp");
    {
        Terminal terminal("cd " + quoted_word(space / "") + " && TMPDIR=tmp exec " + tracefab_program() + " sweep " +
                          sweep + "out");
        terminal.await("3 of 12 points");
    }
    // As if the kill had come in the middle of a line.
    space.shell("truncate -s -9 out/.tracefab-sweep/journal/*");
    const std::size_t finished = std::stoul(space.shell("cat out/.tracefab-sweep/journal/* | wc -l").out);
    REQUIRE(finished >= 2);
    CHECK_THAT(space.sweep(sweep + "out").out, Contains("Ran        " + std::to_string(12 - finished) + " point"));
    space.sweep(sweep + "whole");
    CHECK(space.results("out") == space.results("whole"));
}

TEST_CASE("a sweep never takes in results of other inputs") {
    const SweepSpace space;
    for (const char* file : {"configs/script-library.json", "configs/script-sg-driver.json", "platforms/juno.json"}) {
        copy(source_dir() / file, space / "");
    }
    space.shell("sed -i 's|../traces/||' script-sg-driver.json");
    const std::string sweep = "script-sg-driver.json --platform ./juno.json --vary tmc_etf0.size=8K --out out";
    space.sweep(sweep);
    const std::string before = space.results("out");
    for (const auto& [file, input] : {std::pair<std::string, std::string>{"script-sg-driver.json", "the config"},
                                      {"juno.json", "the platform"},
                                      {"sort.tfr", "the workload"},
                                      {"script-library.json", "the script's include 1"}}) {
        const std::string content = read_file(space / file);
        write_file(space / file, content + "\n");
        CHECK_THAT(space.sweep(sweep, 2).err, Contains(input + " differs"));
        CHECK_THAT(space.sweep(sweep + "2 --gather --from out", 2).err, Contains(input + " differs"));
        write_file(space / file, content);
    }
    const CommandResult other_build =
        space.shell("cp " + tracefab_program() + " other && echo >>other && ./other sweep " + sweep);
    CHECK_THAT(other_build.err, Contains("the build of tracefab differs"));
    CHECK(space.results("out") == before);
    CHECK_THAT(space.sweep(sweep).out, Contains("Ran        0 points"));
    CHECK_THAT(space.sweep(sweep + " --set cpu0.ipc=0.5").out, Contains("Ran        1 point"));
}

TEST_CASE("an input that changes during a sweep stops it") {
    const SweepSpace space;
    Terminal terminal("cd " + quoted_word(space / "") + " && exec " + tracefab_program() +
                      " sweep ring.json --vary memory.write_latency=1ns..1000ns -j 1 --out out");
    terminal.await("1 of 1000 points");
    space.write_config("ring.json", R"("workload": "sort.tfr")");
    terminal.await("ring.json: it was touched during the sweep");
    terminal.await_end();
}

TEST_CASE("a sweep captures its program once, for as long as its fastest point needs") {
    const SweepSpace space;
    space.write_config("spin.json", R"("limit": "300 us", "expect": {"outcome": "limit"},
        "program": [")" + workload("sort").string() +
                                        R"(", "1000"])");
    // Only the first capture can succeed.
    write_file(space / "qemu-aarch64", qemu_wrapper("/bin/mkdir " + quoted_word(space / "once") + " && qemu \"$@\""));
    permissions(space / "qemu-aarch64", std::filesystem::perms::owner_all);
    for (const std::string shard : {"1/2", "2/2"}) {
        const CommandResult result = space.shell("PATH=$PWD:$PATH " + tracefab_program() +
                                                 " sweep spin.json --vary cpu0.ipc=0.5,1,4 --out out --shard " + shard);
        CHECK(result.status == 0);
    }
    CHECK(exists(space / "once"));
    CHECK(space.column("outcome") == Texts{"limit", "limit", "limit"});
    space.run("spin.json --set cpu0.ipc=4 --out alone");
    CHECK(space.shell("jq -j .instructions.retired alone/report.json").out ==
          space.column("instructions.retired").at(2));
}

TEST_CASE("users' text stays text in the results and in the commands") {
    const SweepSpace space;
    const std::string name = "=1+1, \"a\" 'b' $(touch hit)\n.json";
    rename(space / "ring.json", space / name);
    space.sweep(quoted_word(name) + " --vary session.aux_size=4K --out sweep");
    const CsvRow row = space.rows("sweep").at(0);
    CHECK_THAT(row.at("reason"), Catch::StartsWith("'=1+1, \"a\" 'b'"));
    CHECK(space.shell("PATH=" + quoted_word(build_dir() / "bin") + ":$PATH && " + row.at("command")).status == 1);
    CHECK(!exists(space / "hit"));
}

}  // namespace
}  // namespace tracefab::test
