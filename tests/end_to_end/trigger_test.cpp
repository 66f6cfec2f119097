// A sysfs session whose ETMs flush the sink through the CTIs.
#include <algorithm>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

const std::string stopping_session = "--sysfs --set driver.version=7.3 --stop-on-flush --verify ";

/// By nm.
std::string address_of_is_sorted(const Workspace& work) {
    const std::string line =
        work.shell("aarch64-linux-gnu-nm " + quoted_word(workload("sort")) + " | grep is_sorted").out;
    return "0x" + line.substr(0, line.find(' '));
}

TEST_CASE("a sink that stops on a flush keeps all that led up to the event, and little more") {
    const std::string sink = GENERATE("tmc_etf0", "tmc_etr0");
    const std::string cpu = GENERATE("0", "2");
    const Workspace work;
    const std::string address = address_of_is_sorted(work);
    work.run("--platform juno --reg-log " + stopping_session + "--sink " + sink + " --set os.cpu=" + cpu +
             " --flush-at " + (cpu == "0" ? "is_sorted" : address) + " -- " + quoted_word(workload("sort")));
    const std::vector<Address> ran = single_step({workload("sort")});
    const Addresses decoded = user_part(work.by_lister());
    const auto before = std::ranges::find(ran, Address{std::stoull(address, nullptr, 16)}) - ran.begin();
    CHECK(std::ssize(decoded) > before);
    CHECK(std::ssize(decoded) < before + 100);
    CHECK(std::equal(decoded.begin(), decoded.end(), ran.begin(),
                     [](std::uint64_t one, Address other) { return one == raw(other); }));
    // The values are Linux's.
    CHECK_THAT(work.writes_to(sink), Catch::Contains("FFCR=1133 TRG=0 CTL=1"));
    CHECK_THAT(work.writes_to("etm" + cpu),
               Catch::Contains("TRCRSCTLR2=40001") && Catch::Contains("TRCACATR0=f00 TRCEVENTCTL0R=2"));
    CHECK_THAT(work.writes_to("cti_cpu" + cpu), Catch::Contains("CTIINEN4=1") && Catch::EndsWith("CTICONTROL=0 "));
}

TEST_CASE("a trigger gives the same files at every pace") {
    const std::string config = shipped(GENERATE("configs/stop-on-flush.json", "configs/stop-on-flush-off.json"));
    const Workspace work;
    REQUIRE(work.tracefab("run " + config + " --out fast").status == 0);
    const std::string slow = "run " + config + " --out slow ";
    for (const char* pace : {"--lockstep", "--shuffle 3"}) {
        REQUIRE(work.tracefab(slow + pace).status == 0);
        CHECK_THAT(work.shell("diff -r fast slow").out, Catch::Equals(""));
    }
}

TEST_CASE("a flush or a stop that cannot be had is refused") {
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"--flush-at is_sorted", "it needs --sysfs"},
        {"--sysfs --sink tmc_etf0 --stop-on-flush", "driver.version=7.3"},
        {stopping_session + "--sink tpiu0", "only a TMC"},
        {"--sysfs --sink tmc_etf0 --flush-at is_sortd", R"(did you mean "is_sorted"?)"},
        {"--sysfs --sink tmc_etf0 --flush-at 0x400282", "not a multiple of 4"},
        {"--sysfs --sink tmc_etr0 --flush-at is_sorted --platform percpu", "etm0.extout0 is wired to no CTI"},
    }));
    const std::string platform = arguments.ends_with("percpu") ? "" : " --platform juno";
    CHECK_THAT(Workspace().run(arguments + platform + " --workload " + shipped("traces/sort.tfr"), 2).err,
               Catch::Contains(cause));
}

TEST_CASE("a platform that extends Juno need not mention the CTIs and PMUs that are in its way") {
    const Workspace work;
    write_file(work / "board.json", R"({"format": 1, "extends": "juno", "name": "fewer", "components": {
        "cpu5": null, "etm5": null, "own": {"type": "cti", "base": "0x22030000", "clock": "atb"}}})");
    const CommandResult shown = work.tracefab("platform show --json board.json | jq -r '.components | keys[]'");
    INFO(shown.err);
    CHECK_THAT(shown.out, Catch::Contains("cti_cpu4\ncti_sys0") && Catch::Contains("own\npmu0\npmu2"));
}

}  // namespace
}  // namespace tracefab::test
