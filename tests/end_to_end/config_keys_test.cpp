// No key of a config is ignored in silence. tests/full/guest_config_test.cpp has what needs a guest to start.
#include "end_to_end/config_keys.hpp"

#include <algorithm>
#include <sstream>

namespace tracefab::test {
namespace {

using Catch::Contains;

const Keys cut_replay = on_board({{"workload", R"("traces/sort.tfr")"}, {"limit", R"("300 us")"}});
const Keys plain_guest = on_board({{"linux.command", R"("true")"}});

TEST_CASE("every key is heeded in a config for the Linux model, and in one with a script") {
    for (const std::string& command : commands_for_any_config) {
        check_keys_are_heeded(command, cut_replay, keys_in(config_keys));
        check_keys_are_heeded(command, on_board({{"script", R"({"steps": [{"delay": "5 us"}]})"}}),
                              keys_in(config_keys));
    }
}

TEST_CASE("every key of a guest has a sample, for the tests that start one") {
    std::ranges::for_each(keys_in(guest_keys, "linux."), sample_of);
}

TEST_CASE("each flag of the verb linux is a key of a guest, but for those that are no part of a run") {
    const Workspace work;
    std::istringstream flags(work.tracefab(R"(linux --help | grep -oP '^  [- ][a-z ][, ] --\K[a-z-]+' | tr - _)").out);
    Names known = names_of(guest_keys);
    known.insert(known.end(), keys_in_either_place.begin(), keys_in_either_place.end());
    const Names others{"help", "prepare", "mirror", "headers"};
    std::size_t keys = 1;  // The command is no flag.
    for (std::string flag; flags >> flag;) {
        flag = flag == "at" ? "schedule" : flag;
        CAPTURE(flag);
        CHECK(std::ranges::count(known, flag) + std::ranges::count(others, flag) == 1);
        keys += std::ranges::count(known, flag);
    }
    CHECK(keys == known.size());
}

TEST_CASE("a verb that takes no config refuses one") {
    const std::string command = GENERATE("serve --jtag 0 c.json", "platform show c.json", "decode c.json",
                                         "run --platform c.json --workload traces/sort.tfr", "linux --prepare c.json");
    CHECK_THAT(effects_of(command, cut_replay), Catch::StartsWith("status 2") && Contains("c.json"));
}

TEST_CASE("a batch warns of the files that it does not keep, also when the config passes") {
    const std::string command = GENERATE("test c.json", "sweep c.json --vary tmc_etf0.size=8KiB --out o");
    const Keys keys = on_board({{"workload", R"("traces/sort.tfr")"},
                                {"reg_log", "true"},
                                {"timeline", "true"},
                                {"timing", "false"},
                                {"waves", R"("tmc_etr0")"}});
    CHECK_THAT(effects_of(command, keys),
               Catch::StartsWith("status 0") && Contains("1 passed") && !Contains("timing") &&
                   Contains(R"("reg_log", "timeline", "waves" have no effect, since no file is kept without --)"));
}

TEST_CASE("a script from a flag warns of the session that it replaces") {
    const Workspace work;
    write_file(work / "s.json", R"({"format": 1, "steps": [{"delay": "1 us"}]})");
    write_file(work / "c.json", config_text(on_board({{"session", "{}"}, {"repeat", "2"}})));
    CHECK_THAT(work.run("c.json --script s.json").err, Contains(R"("repeat", "session" have no effect)"));
}

TEST_CASE("what cannot go with a guest is refused before it boots") {
    const auto [command, more, message] = GENERATE(table<std::string, Keys, std::string>({
        {"run c.json", {{"linux.command", "[]"}}, "give a line for the shell"},
        {"run c.json", {{"linux.command", R"(" ")"}}, "give a line for the shell"},
        {"run c.json", {{"linux", "{}"}}, R"(has no "command")"},
        {"run c.json", {{"linux", R"("7.3")"}}, "object"},
        {"run c.json", {{"linux.modul", R"("a.ko")"}}, R"(unknown key "modul")"},
        {"run c.json", {{"linux.kernel", R"(["a", "b"])"}}, "only one kernel"},
        {"run c.json", {{"linux.file", R"("")"}}, "the name is empty"},
        {"run c.json", {{"linux.linux", "6.1"}}, "6.12 or 7.3"},
        {"run c.json", {{"linux.platform", R"("juno")"}}, R"("platform" is both in "linux" and beside it)"},
        {"run c.json", {{"linux.limit", R"("0 s")"}}, "more than 0"},
        {"linux c.json", {{"session", "{}"}}, R"("session" is for the Linux model)"},
        {"run c.json -e cs_etm//u", {}, "--event: it is for the Linux model"},
        {"run c.json --kcore", {}, "--kcore: it is for the Linux model"},
        {"run c.json -- ls", {}, "tracefab linux CONFIG -- COMMAND"},
        {"run --platform juno --module a.ko", {}, "--module: it is for a guest"},
        {"test c.json", {{"linux.gdb", "1234"}}, R"("gdb" would wait)"},
        {"test c.json --no-guests --kernel Image", {}, "--kernel: it is for guests"},
        {"sweep c.json --seeds 2 --out o", {{"linux.gdb", "1234"}}, R"("gdb" would wait)"},
        {"sweep c.json --seeds 2 --for 1s --out o", {}, "--for: it is for the Linux model"},
        {"sweep c.json --vary session.aux_size=4K --out o", {}, "needs a config with a perf session"},
        {"sweep c.json --seeds 2 --file nothing --out o", {}, "nothing: there is no such file"},
    }));
    Keys keys = more;
    keys.insert(plain_guest.begin(), plain_guest.end());
    CHECK_THAT(effects_of(command, keys), Catch::StartsWith("status 2") && Contains(message));
}

TEST_CASE("a suite skips aloud the guests that it cannot boot, and never passes with nothing tested") {
    const Workspace work;
    work.shell("mkdir -p s/linux && ln -s " + shipped("traces") + " s");
    write_file(work / "s/model.json", config_text(on_board({{"workload", R"("traces/sort.tfr")"}})));
    write_file(work / "s/linux/guest.json", config_text(plain_guest));
    const auto unprepared = [&work](const std::string& arguments) {
        return work.shell("XDG_CACHE_HOME=$PWD " + tracefab_program() + " test " + arguments);
    };
    const CommandResult result = unprepared("s --junit results.xml");
    CHECK(result.status == 0);
    CHECK(result.out ==
          "skip   s/linux/guest.json: its guest needs `tracefab linux --prepare`\n"
          "pass   s/model.json\n2 configs: 1 passed, 0 failed, 0 errors, 1 skipped\n");
    CHECK(
        work.shell("xmllint --xpath 'concat(count(//skipped), //testsuite/@skipped, //testsuite/@errors)' results.xml")
            .out.starts_with("110"));
    CHECK(unprepared("s/linux").status == 2);
    CHECK(unprepared("s/linux/guest.json s/model.json").status == 2);
    CHECK_THAT(work.tracefab("test s --no-guests").out, Contains("guest.json: it boots a guest\npass"));
    // The guest's paths start at its config, and those of flags at the working folder.
    CHECK_THAT(work.tracefab("test s --module a.ko").out, Contains("model.json: it boots no guest") &&
                                                              Contains(" a.ko: there is no such module") &&
                                                              Contains("run s/linux/guest.json --module=a.ko"));
}

}  // namespace
}  // namespace tracefab::test
