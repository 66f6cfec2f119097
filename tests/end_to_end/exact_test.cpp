// With nothing lost, the outside decoders give back just what QEMU executed.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Catch::Equals;

Addresses stepped(const std::vector<std::string>& command) {
    Addresses addresses;
    for (const Address address : single_step(command)) {
        addresses.push_back(raw(address));
    }
    return addresses;
}

void run_program(const Workspace& work, const std::string& options, const std::string& name,
                 const std::string& argument = "") {
    const CommandResult result = work.tracefab("run --platform juno --verify " + options + " -- " +
                                               quoted_word(workload(name)) + " " + argument);
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
}

TEST_CASE("perf and the lister equal the single-step log of a static program") {
    const Addresses truth = stepped({workload("sort"), "2"});
    const std::string event =
        GENERATE("cs_etm/@tmc_etr0/u", "cs_etm/@tmc_etf0/u", "cs_etm//", "cs_etm/@20070000.etr,contextid/u",
                 "cs_etm/timestamp,contextid/u", "cs_etm/cycacc/u", "cs_etm/retstack/u", "cs_etm/branch_broadcast/u",
                 "cs_etm/timestamp,contextid,cycacc,retstack,branch_broadcast/uk");
    CAPTURE(event);
    const Workspace work;
    run_program(work, "--per-thread -e " + event, "sort", "2");
    // Without context IDs, perf 6.12 needs this for the kernel's part, as the summary's command says.
    const Addresses decoded = work.by_perf(event == "cs_etm//" ? "--guest-code" : "");
    CHECK_THAT(difference(user_part(decoded), truth), Equals(""));
    CHECK((decoded.size() == truth.size()) == event.ends_with("/u"));
    CHECK_THAT(difference(work.by_lister(), decoded), Equals(""));
    CHECK_THAT(difference(work.by_decode(), decoded), Equals(""));
    CHECK(work.count("instructions.traced") == decoded.size());
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
}

TEST_CASE("each term of the event shows in the packets") {
    const auto [term, packet] = GENERATE(table<std::string, std::string>(
        {{"timestamp,contextid", "I_TIMESTAMP"}, {"cycacc", "I_CCNT_F"}, {"contextid", "CID=0x000003e8"}}));
    const Workspace work;
    work.run_sort("--per-thread --limit 100us -e cs_etm//u", 1);
    CHECK(lister_output(work.out()).find(packet) == std::string::npos);
    work.run_sort("--per-thread --limit 100us -e cs_etm/" + term + "/u", 1);
    CHECK(lister_output(work.out()).find(packet) != std::string::npos);
}

TEST_CASE("the return stack makes trace smaller, and branch broadcast makes it larger") {
    const Workspace work;
    const auto bytes_with = [&work](const std::string& terms) {
        work.run_sort("--per-thread -e cs_etm/" + terms + "/u");
        return work.count("bytes.produced");
    };
    CHECK(bytes_with("retstack") < bytes_with("retstack=0"));
    CHECK(bytes_with("branch_broadcast") > bytes_with(""));
}

TEST_CASE("the lister equals the single-step log in sysfs mode") {
    const Addresses truth = stepped({workload("sort"), "2"});
    const std::string options =
        GENERATE("tmc_etr0", "tmc_etf0 --source etm2", "tpiu0 --source etm0", "tpiu0 --set tpiu0.port_width=13");
    CAPTURE(options);
    const Workspace work;
    run_program(work, "--sysfs --sink " + options, "sort", "2");
    CHECK_THAT(difference(user_part(work.by_lister()), truth), Equals(""));
    CHECK(!std::filesystem::exists(work.out() / "perf.data"));
    if (options.starts_with("tpiu0")) {
        write_file(work.out() / "snapshot/trace.bin", read_file(work.out() / "tpiu0.bin"));
        CHECK_THAT(difference(user_part(work.by_lister("-tpiu")), truth), Equals(""));
    }
}

TEST_CASE("with a ring for each CPU, perf equals the single-step log on any CPU") {
    const Workspace work;
    run_program(work, "--set os.cpu=2", "sort", "2");
    CHECK_THAT(difference(user_part(work.by_perf()), stepped({workload("sort"), "2"})), Equals(""));
    CHECK(work.count("harvests.0.cpu") == 2);
}

TEST_CASE("a dynamic program decodes as it was recorded, and keeps its input and output") {
    const Workspace work;
    const CommandResult captured =
        work.shell("echo 42 7 | " + tracefab_program() + " capture -o hello.tfr -- " + quoted_word(workload("hello")));
    REQUIRE(captured.status == 0);
    CHECK_THAT(captured.out, Contains("7 42"));
    REQUIRE(work.tracefab("run --platform juno -e cs_etm/@tmc_etr0/u --per-thread --workload hello.tfr").status == 0);
    const Addresses truth = recorded_addresses(work / "hello.tfr");
    CHECK(truth.size() > 50'000);
    CHECK_THAT(difference(work.by_perf(), truth), Equals(""));
    CHECK_THAT(difference(work.by_lister(), truth), Equals(""));
}

TEST_CASE("a sleep splits the trace into two harvests, a second apart") {
    const Workspace work;
    run_program(work, GENERATE("--per-thread -e cs_etm//u", "--per-thread -e cs_etm/@tmc_etf0/u", "-e cs_etm//u"),
                "sleep", "1000");
    const Addresses truth = stepped({workload("sleep"), "1000"});
    CHECK_THAT(difference(work.by_perf(), truth), Equals(""));
    CHECK_THAT(difference(work.by_lister(), truth), Equals(""));
    CHECK(work.count("harvests.1.time_ns") - work.count("harvests.0.time_ns") == Approx(1e9).epsilon(0.001));
}

TEST_CASE("a million instructions without a branch decode") {
    const Workspace work;
    run_program(work, "--per-thread -e cs_etm/cycacc/u", "straight");
    const Addresses truth = stepped({workload("straight")});
    CHECK(truth.size() >= 1'000'000);
    CHECK_THAT(difference(work.by_perf(), truth), Equals(""));
    CHECK_THAT(difference(work.by_lister(), truth), Equals(""));
}

TEST_CASE("timestamp without contextid draws a warning, since perf 6.1 then decodes nothing") {
    const Workspace work;
    CHECK_THAT(work.run_sort("--per-thread -e cs_etm/timestamp/u").err, Contains("warning") && Contains("contextid"));
    CHECK(judge_with_perf(work.out()).by_tid.empty() == shell("perf --version").out.starts_with("perf version 6.1."));
    CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Equals(""));
}

TEST_CASE("at the limit, a program is cut inside a block and what ran decodes") {
    const Workspace work;
    const CommandResult result =
        work.tracefab("run --platform juno --per-thread --limit 150us -- " + quoted_word(workload("straight")));
    CHECK(result.status == 1);
    CHECK(work.report("outcome").string() == "limit");
    const Addresses decoded = work.by_perf("--guest-code");
    // The driver takes about 45 us to start; the rest of the time is at 850 MHz.
    CHECK(decoded.size() == Approx(105 * 850).epsilon(0.15));
    CHECK(decoded.size() == work.count("instructions.retired"));

    CHECK(work.tracefab("run --platform juno --limit 200us --verify -- " + quoted_word(workload("spin"))).status == 1);
    CHECK(work.report("verify.passed").boolean());
}

TEST_CASE("the return from a signal handler decodes as it was recorded") {
    const std::string name = GENERATE("handled_signal", "timer");
    const std::string options = GENERATE("--per-thread", "");
    CAPTURE(name, options);
    const Workspace work;
    const CommandResult captured =
        work.tracefab("capture -o signal.tfr -- " + quoted_word(workload("mishap")) + " " + name);
    CHECK_THAT(captured.err, !Contains("no file holds"));
    REQUIRE(
        work.tracefab("run --platform juno --verify -m ,64M --set driver.etm_stall=0 --workload signal.tfr " + options)
            .status == 0);
    const Addresses truth = recorded_addresses(work / "signal.tfr");
    CHECK_THAT(difference(user_part(work.by_perf()), truth), Equals(""));
    CHECK_THAT(difference(user_part(work.by_lister()), truth), Equals(""));
    CHECK_THAT(difference(user_part(work.by_decode()), truth), Equals(""));
}

}  // namespace
}  // namespace tracefab::test
