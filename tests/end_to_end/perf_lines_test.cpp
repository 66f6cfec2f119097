// The words after `perf record`, in the forms that Linux's documentation and tests give them.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

struct PerfUser : Workspace {
    PerfUser() { copy_file(workload("sort"), *this / "sort"); }
    CommandResult record(const std::string& words, int status = 0) const {
        CAPTURE(words);
        return run("--platform juno " + words, status);
    }
    std::string perf_data() const { return read_file(out() / "perf.data"); }
};

TEST_CASE("flags that change no trace leave perf.data as it is") {
    const PerfUser user;
    user.record("-e cs_etm//u -- ./sort 1");
    const std::string plain = user.perf_data();
    for (const std::string flags : {"-vvv", "-v -v", "-sNB", "--no-buildid-cache", "--vmlinux sort", "-e dummy:u"}) {
        CHECK(user.record(flags + " -e cs_etm//u ./sort 1").err.empty());
        CHECK(user.perf_data() == plain);
    }
    CHECK_THAT(user.record("--kcore -e cs_etm//u ./sort 1").err, Contains("--kcore changes no trace"));
    CHECK(user.perf_data() == plain);
    CHECK(user.record("-q -e cs_etm//u ./sort 1").out == "sorting\nsorted\n");
    CHECK(user.perf_data() == plain);
    CHECK_THAT(user.record("-q --limit 1us ./sort 1", 1).out, Contains("stopped at the limit"));
}

TEST_CASE("all words from the program on are its own, with or without the two dashes") {
    const PerfUser user;
    copy_file(workload("family"), user / "family");
    const std::string flags = GENERATE("", "--per-thread", "-m ,1M", "-m,1M", "-ae cs_etm//u", "-Se", "-S", "-o ls");
    const std::string with_dashes = user.record(flags + " -- ./family environment -a= -- --out=1 -S=").out;
    const std::string expected = user.perf_data();
    CHECK(user.record(flags + " ./family environment -a= -- --out=1 -S=").out == with_dashes);
    CHECK(user.perf_data() == expected);
    CHECK_THAT(with_dashes, Contains("its name -a= --out=1 -S="));
}

TEST_CASE("a bare name is looked for in the sysroot") {
    const PerfUser user;
    user.shell("mkdir -p root/usr/bin && mv sort root/usr/bin/ls");
    CHECK_THAT(user.record("--sysroot root ls 1").out, Contains("ls on CPU 0"));
    CHECK_THAT(user.record("ls", 2).err, Contains("wrong architecture"));
}

TEST_CASE("taskset chooses the simulated CPUs") {
    const PerfUser user;
    const std::string choice = GENERATE("-c 2", "--cpu-list 2-3", "4", "0xc");
    CHECK_THAT(user.record("-e cs_etm/@tmc_etr0/u --per-thread taskset " + choice + " ./sort 1").out,
               Contains("sort on CPU 2"));
    CHECK(exists(user.out() / "streams/etm2.bin"));
}

TEST_CASE("the file that -o names gets perf.data, and keeps the file that was there as perf does") {
    const PerfUser user;
    write_file(user / "a.data", "earlier");
    user.record("-o a.data -e cs_etm//u ./sort 1");
    CHECK(read_file(user / "a.data") == user.perf_data());
    CHECK(read_file(user / "a.data.old") == "earlier");
    copy_file(source_dir() / "traces/sort.tfr", user / "a.tfr");
    CHECK_THAT(user.record("-o ./a.tfr --workload a.tfr", 2).err, Contains("an input of this run"));
    for (const std::string name : {"out/perf.data", "out/b.data", "/dev/null"}) {
        user.shell("rm -r out");
        user.record("-e cs_etm//u -o " + name + " ./sort 1");
        CHECK(read_file(user / "a.data") == user.perf_data());
        CHECK(user.shell("ls out/*.data* | wc -l").out == (name == "out/b.data" ? "2\n" : "1\n"));
    }
}

TEST_CASE("what perf takes and the model lacks is refused by its name, before anything runs") {
    const PerfUser user;
    for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
             {"-e cs_etm//u -e cache-misses", R"(event "cache-misses" is not modelled)"},
             {"-e sched:sched_switch", R"("sched:sched_switch" is not modelled)"},
             {"-e cs_etm/aux-action=start-paused/k,syscalls:sys_enter_openat/aux-action=resume/",
              R"("syscalls:sys_enter_openat" is not modelled)"},
             {"-e cs_etm/panicstop,@tmc_etf0/ -C 1", "panicstop"},
             {"-e cs_etm//u -D -1 --control fifo:a,b", "--delay: "},
             {"-p 1", "--pid: "},
             {"-o absent/a.data", "folder does not exist"},
             {"-o out", "name a file"},
             {"-o sort", "would replace a program"},
             {"-o out/report.json", "another result"},
             {"-o ''", "empty"},
             {"taskset 0", "has no CPU"},
             {"-o -", "pipe mode"},
             {"-o a.data --count-only", "writes no perf.data"},
             {"taskset -p 1", "taskset -c LIST PROGRAM"}}) {
        CHECK_THAT(user.record(words + " ./sort 1", 2).err, Contains(message));
        CHECK(user.shell("ls").out == "sort\n");
    }
}

TEST_CASE("each kind of line that Linux shows for CoreSight gives a verified trace") {
    const PerfUser user;
    for (const std::string words :
         {"-e cs_etm/@tmc_etr0/u --per-thread", "-s -m ,16M -e cs_etm//u -o a.data", "-e cs_etm/autofdo/ --for 70ms",
          "-e cs_etm/autofdo,preset=1/u --per-thread --for 1ms", "-e cs_etm/contextid1,contextid2/u --",
          "-e cs_etm/timestamp=0/u -m,2M -Se", "-e cs_etm//k --kcore -Se -m,64K --", "-e cs_etm// -a -m,8M --",
          "-e cs_etm//u -C 1 -- taskset -c 1", "-e cs_etm/timestamp,cycacc,@tmc_etr0/ --per-thread"}) {
        CHECK_THAT(user.record("--verify " + words + " ./sort 2").out, Contains("Verified"));
    }
}

}  // namespace
}  // namespace tracefab::test
