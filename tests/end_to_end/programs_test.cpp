// Programs that need a newer core, that end badly, or that want an environment.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

std::string built(const std::string& name) {
    return quoted_word(workload(name));
}

std::string first_line_of(const std::string& text) {
    return text.substr(0, text.find('\n'));
}

std::string address_of(const Workspace& work, const std::string& label) {
    return "0x" + first_line_of(work.shell("nm " + built("newer") + " | sed -n 's/^0*//; s/ . " + label + "$//p'").out);
}

TEST_CASE("an instruction that the platform's cores lack is refused, with its address and a platform that has it") {
    const Workspace work;
    const std::string way = GENERATE("plain", "child");
    CHECK_THAT(work.run("--platform juno -- " + built("newer") + " " + way, 2).err,
               Contains(" at " + address_of(work, "at_atomic") + ", in add_atomically") && Contains("needs armv8.2") &&
                   Contains("--platform sc7180"));
    CHECK(!exists(work.out()));

    CHECK_THAT(work.run("--platform sc7180 -e cs_etm//u --verify -- " + built("newer") + " " + way).out,
               Contains("added\n") && Contains(" finished after "));
    const Addresses last_task = judge_with_perf(work.out()).by_tid.rbegin()->second;
    CHECK(std::ranges::count(last_task, std::stoull(address_of(work, "at_atomic"), nullptr, 16)) == 1);
}

TEST_CASE("a branch that the platform's cores lack is refused like any other instruction") {
    const Workspace work;
    CHECK_THAT(work.run("--platform juno -- " + built("newer") + " authenticated", 2).err,
               Contains("in return_authenticated") && Contains("needs armv9.0") && Contains("--platform n2"));
    work.run("--platform n2 -e cs_etm//u --verify -- " + built("newer") + " authenticated");
}

TEST_CASE("one old core makes a platform old, also at a single point of a sweep") {
    const Workspace work;
    CHECK_THAT(work.run("--platform sc7180 --set etm7.core=cortex-a72 -- " + built("newer") + " plain", 2).err,
               Contains("the oldest core of sc7180 has armv8.0") && !Contains("--platform"));
    write_file(work / "c.json",
               R"({"format": 1, "platform": "sc7180", "program": [")" + workload("newer").string() + R"(", "plain"]})");
    CHECK(work.tracefab("sweep c.json --vary etm7.core=cortex-a76,neoverse-n1 --out new").status == 0);
    CHECK_THAT(work.tracefab("sweep c.json --vary etm7.core=cortex-a76,cortex-a53 --out mixed").err,
               Contains("needs armv8.2"));
}

TEST_CASE("capture has a flag for the level, and leaves no recording of a program that needs it") {
    const Workspace work;
    const CommandResult refused = work.tracefab("capture -o a.tfr " + built("newer") + " plain");
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, Contains("--arch armv8.2"));
    CHECK(work.shell("ls").out.empty());
    const std::string level = GENERATE("armv8.2", "Armv8.2-A");
    CHECK(work.tracefab("capture -o a.tfr --arch " + level + " " + built("newer") + " plain").out == "added\n");
}

TEST_CASE("an instruction that no modelled core has is refused with the flag for the compiler") {
    const Workspace work;
    CHECK_THAT(work.run("--platform sc7180 -- " + built("newer") + " vectors", 2).err,
               Contains("in use_vectors") && Contains("needs armv9.0") && Contains("--platform n2"));
    CHECK_THAT(work.run("--platform n2 -- " + built("newer") + " matrices", 2).err,
               Contains("in use_matrices") && Contains("-march=armv9") && !Contains("--platform"));
    CHECK_THAT(work.run("--platform k3 -- " + built("rv64/newer") + " vectors", 2).err,
               Contains("0c0072d7") && Contains("-march=rv64gc"));
}

TEST_CASE("a program may try an instruction under a handler, which is mentioned only if it then fails") {
    const Workspace work;
    CHECK_THAT(work.run("--platform juno -- " + built("newer") + " probe").err, !Contains("armv8.0"));
    CHECK_THAT(work.run("--platform juno -- " + built("newer") + " give_up").err,
               Contains(address_of(work, "at_atomic")) && Contains("is not in armv8.0"));
}

TEST_CASE("a program that ends badly is traced, and the summary and the page begin with how it ended") {
    const auto [arguments, ending, replayed] = GENERATE(table<std::string, std::string, std::string>(
        {{"mishap data_fault", "died of SIGSEGV at 0x", "died of a fault at 0x"},
         {"mishap undefined", "died of SIGILL at 0x", "died of a fault at 0x"},
         {"mishap abort", "died of SIGABRT", "died of a signal"},
         {"family thread_faults", "died of SIGSEGV at 0x", "died of a fault at 0x"},
         {"newer give_up", "exited with status 1", "finished"}}));
    CAPTURE(arguments);
    const Workspace work;
    const std::string command = quoted_word(workload("")) + arguments;
    const std::string summary = work.run("--platform juno --verify -- " + command).out;
    CHECK_THAT(first_line_of(summary), Contains("juno " + ending));
    CHECK_THAT(summary, Contains("Verified"));
    CHECK_THAT(read_file(work.out() / "report.html"), Contains("<span>The program " + ending));
    CHECK(work.report("program.killed").boolean() == ending.starts_with("died"));
    CHECK(work.count("program.exit_status") == (ending.starts_with("died") ? 0 : 1));

    REQUIRE(work.tracefab("capture -o a.tfr -- " + command).status == 0);
    CHECK_THAT(first_line_of(work.run("--platform juno --workload a.tfr").out), Contains("juno " + replayed));
    CHECK_THAT(first_line_of(work.run("--platform juno --workload a.tfr --limit 1us", 1).out), Contains("the limit"));
}

TEST_CASE("a fault is put on the thread that made it, and a child's is told though nobody asks for its status") {
    const Workspace work;
    for (int round = 0; round < 5; ++round) {
        CHECK_THAT(work.run("--platform juno -- " + built("newer") + " thread_faults").out,
                   Contains("died of SIGSEGV at " + address_of(work, "at_store") + " "));
    }
    CHECK_THAT(work.run("--platform juno -- " + built("newer") + " child_faults").err,
               Contains("a process that ran newer died of signal 11") && !Contains("core dumped"));
}

TEST_CASE("a program gets the environment of its config and of --env, in order, and QEMU does not act on it") {
    const Workspace work;
    write_file(work / "c.json", R"({"format": 1, "platform": "juno", "env": ["A=1", "B=old"], "program": [")" +
                                    workload("family").string() + R"(", "show"]})");
    CHECK_THAT(work.run("c.json --env B=2 --env 'C=x y,z' --env QEMU_CPU=none").out,
               Contains("family QEMU_CPU=none A=1 B=2 C=x y,z"));
    CHECK_THAT(work.run("c.json --env B", 2).err, Contains("NAME=VALUE"));
    CHECK_THAT(work.run("c.json --env 'B = 1'", 2).err, Contains("NAME=VALUE"));
    CHECK_THAT(work.run_sort("--env A=1", 2).err, Contains("it is for a program"));
}

}  // namespace
}  // namespace tracefab::test
