// Configs that have a guest, under every verb.
#include "end_to_end/config_keys.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

/// It is stopped early in its boot, which takes under a second.
const Keys cut_guest = on_board({{"linux.command", R"("true")"}, {"limit", R"("10 ms")"}});

TEST_CASE("every key is heeded in a config with a guest") {
    std::vector<std::string> commands = commands_for_any_config;
    commands.emplace_back("linux c.json");
    for (const std::string& command : commands) {
        check_keys_are_heeded(command, cut_guest, keys_in(config_keys));
        check_keys_are_heeded(command, cut_guest, keys_in(guest_keys, "linux."));
    }
}

TEST_CASE("the verb linux heeds every key of a config that has no guest") {
    std::vector<std::string> keys = keys_in(config_keys);
    std::erase_if(keys, [](const std::string& key) { return std::ranges::count(keys_without_guest, key) != 0; });
    check_keys_are_heeded("linux c.json -- true", on_board({{"limit", R"("10 ms")"}}), keys);

    // With one of the others, the config's limit is set aside too. Some of them exclude each other.
    for (const std::string_view left_out : {" linux script workload ", " linux session repeat for program env "}) {
        Keys all = board_only;
        for (const std::string& key : keys_in(config_keys)) {
            if (left_out.find(" " + key + " ") == std::string_view::npos) {
                all.emplace(key, sample_of(key).value);
            }
        }
        const std::string effects = effects_of("linux c.json --limit 1us -- true", all);
        for (const auto& [key, value] : all) {
            if (key != "format" && key != "description") {
                CHECK_THAT(effects, Contains(in_quotes(key)));
            }
        }
        CHECK_THAT(effects, Contains("driver.copy_time has no effect") && Contains("on db410c"));
    }
}

TEST_CASE("a guest warns of each parameter that it cannot use, and of no other") {
    std::string command = "run c.json";
    const Keys idle{{"driver.copy_time", "1ms"}, {"os.tick", "1ms"}, {"os.trap_time", "1us"},
                    {"tool.latency", "1ms"},     {"cpu1.ipc", "2"},  {"memory.size", "1GiB"},
                    {"tmc_etr0.iommu", "true"}};
    const Keys used{{"cpu0.ipc", "0.5"}, {"driver.etr_buffer", "sg"}, {"memory.write_latency", "1us"}};
    for (const Keys& settings : {idle, used}) {
        for (const auto& [path, value] : settings) {
            command += fmt::format(" --set {}={}", path, value);
        }
    }
    const std::string effects = effects_of(command, cut_guest);
    for (const auto& [path, value] : idle) {
        CHECK_THAT(effects, Contains(path + " has no effect"));
    }
    for (const auto& [path, value] : used) {
        CHECK_THAT(effects, !Contains(path));
    }
}

TEST_CASE("a guest's status and its kernel's reports fail a test, unless they are expected") {
    const Workspace work;
    work.shell("mkdir s && echo 'pass   forged' >s/note");
    const auto write = [&work](const std::string& name, const std::string& command, const std::string& expect) {
        write_file(work / ("s/" + name + ".json"), config_text(on_board({{"linux.command", json_string(command)},
                                                                         {"linux.file", R"("note")"},
                                                                         {"linux.append", R"(["marker=1"])"},
                                                                         {"linux.verify", "true"},
                                                                         {"expect", expect}})));
    };
    const std::string command =
        "cat note; perf record -e cs_etm//u --per-thread ls; echo '<3>BUG: planted' >/dev/kmsg; "
        "echo '<4>WARNING: planted' >/dev/kmsg; exit 3";
    write("a", command, R"({"guest.exit_status": 3, "guest.kernel_reports[kind=bug].length": 1, "verify.passed": true,
                            "log": [{"contains": "marker=1"}]})");
    write("b", command, R"({"guest.kernel_reports[kind=kasan].length": 0})");
    write("c", "poweroff -f", R"({"guest.ending": {"not": "oops"}})");
    const CommandResult result = work.tracefab("test s");
    CHECK(result.status == 1);
    CHECK_THAT(result.out, Catch::StartsWith("pass   s/a.json\n       warning: the kernel logged a WARNING") &&
                               Contains("FAIL   s/b.json\n       pass   forged\n") &&
                               Contains("guest.exit_status: expected 0, actual 3") &&
                               Contains("guest.kernel_reports[kind=bug].length: expected 0, actual 1") &&
                               Contains(R"(guest.ending: expected "exited", actual "powered_off")") &&
                               Catch::EndsWith("3 configs: 1 passed, 2 failed, 0 errors\n"));
    CHECK(work.tracefab("linux s/a.json").status == 3);
}

TEST_CASE("the verb linux fails on an expectation that its command does not meet") {
    CHECK_THAT(effects_of("linux c.json -- true", on_board({{"expect", R"({"outcome": "hang"})"}})),
               Catch::StartsWith("status 1") && Contains("exited with status 0") && Contains("FAILED"));
}

TEST_CASE("a search runs guests, and its folder is tied to their files") {
    const Workspace work;
    work.shell("mkdir in && echo old >in/a && echo old >in/b");
    write_file(work / "c.json",
               config_text(on_board(
                   {{"linux.command", R"("echo noise; cat /sys/bus/coresight/devices/tmc_etf0/mgmt/rsz | grep 0x800")"},
                    {"linux.file", R"("in")"}})));
    const std::string sweep = "sweep c.json --find tmc_etf0.size=4KiB..8KiB --out o";
    const CommandResult result = work.tracefab(sweep);
    CHECK(result.status == 0);
    // RSZ counts words of four bytes.
    CHECK_THAT(result.out + result.err,
               Contains("hold from tmc_etf0.size=8KiB") && Contains("guest.exit_status") && !Contains("noise"));
    CHECK_THAT(work.tracefab(sweep).out, Contains("0 points"));
    work.shell("echo new >in/b");
    CHECK_THAT(work.tracefab(sweep).err, Contains("the guest's /work/in/b differs"));
    work.shell("rm in/b");
    CHECK_THAT(work.tracefab(sweep).err, Contains("the list of the guest's files differs"));
}

}  // namespace
}  // namespace tracefab::test
