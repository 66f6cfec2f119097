// A config's expectations, and the suite that runs many configs.
#include <fmt/core.h>

#include "config/json_syntax.hpp"
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "text/names.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

/// A config of the shipped sort, whose expectations start on line 2.
std::string config_expecting(const std::string& expectations, const std::string& more = "") {
    return fmt::format("{{\"format\": 1, \"platform\": \"juno\", \"workload\": {}, {} \"expect\": {{\n{}}}}}",
                       json_string((source_dir() / "traces/sort.tfr").string()), more, expectations);
}

CommandResult run_expecting(const Workspace& work, const std::string& expectations, const std::string& flags = "") {
    write_file(work / "c.json", config_expecting(expectations));
    return work.tracefab("run c.json " + flags);
}

/// What xmllint finds in results.xml, which must be well-formed.
std::string in_junit(const Workspace& work, const std::string& xpath) {
    const CommandResult result = work.shell("xmllint --xpath " + quoted_word(xpath) + " results.xml");
    INFO(result.err);
    REQUIRE(result.status == 0);
    return result.out.substr(0, result.out.find_last_not_of('\n') + 1);
}

// The runs below fill a 16 KiB ring in one harvest on CPU 0, with the ETF in the path. Juno has six ETMs, and a wait's
// budget is 100 reads 1 us apart, plus the time of the reads.
const std::string small_ring = "-e cs_etm/@tmc_etr0/u --per-thread -m ,16K --verify";

TEST_CASE("expectations that are true of a run hold") {
    const Workspace work;
    const std::string expectations =
        fmt::format(R"("instructions.retired": "{:#x}",)", shipped_sort_addresses().size()) + R"(
        "outcome": "finished", "platform": {"contains": "un", "matches": "^j.*o$", "not": "jun"},
        "bytes.lost.wrap": 0, "bytes.lost.ring_full": {"not": 0}, "bytes.lost.length": 2,
        "harvests.length": 1, "harvests.-1.truncated": true, "harvests.0.cpu": {"min": -1, "max": "0x0"},
        "harvests.0.size": {"near": "16 KiB", "within": 16}, "harvests[cpu=0x0,truncated=true].length": 1,
        "harvests[cpu=1].length": 0, "instructions.traced": {"same_as": "instructions.retired"},
        "instructions.dropped": {"same_as": "harvests.0.cpu"},
        "waits[component=tmc_etr0, name=ready].budget_ns": {"near": "0.1 ms", "within": "15%"},
        "waits[name=ready].-1.name": "ready", "waits.budget_ns": {"min": "100 us", "max": 200000},
        "time_ns": {"min": "-1 s", "not": null}, "verify.passed": true, "verify.failure": null, "warnings": [],
        "log": [{"contains": "etm v4.0 initialized", "count": 6}, {"contains": "TMC-ETR enabled"},
                {"matches": "CPU[0-2]: (etm|ptm) v[[:digit:]]{1}\\.", "count": {"min": 3, "max": 3}},
                {"contains": "timeout", "count": 0}])";
    const CommandResult result = run_expecting(work, expectations, small_ring);
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.out, Contains("25 expectations"));
    CHECK(work.report("expectations.0.path").string() == "instructions.retired");
    CHECK(work.count("expectations.0.actual") == shipped_sort_addresses().size());
    CHECK(work.report("expectations.24.passed").boolean());
}

TEST_CASE("a false or unanswerable expectation fails, and shows expected against actual") {
    const auto [expectation, message] = GENERATE(table<std::string, std::string>({
        {R"("outcome": "limit")", R"(c.json:2:1: outcome: expected "limit", actual "finished")"},
        {R"("bytes.lost.wrap": {"min": 1})", R"(expected {"min": 1}, actual 0)"},
        {R"("harvests.length": "0x2")", "actual 1"},
        {R"("harvests.0.cpu": {"max": -1})", "actual 0"},
        {R"("harvests.0.cpu": null)", "actual 0"},
        {R"("harvests.0.truncated": false)", "actual true"},
        {R"("harvests": [])", R"(actual [{"time_ns")"},
        {R"("harvests.length": {"near": 2, "within": "49%"})", "actual 1"},
        {R"("harvests.length": {"same_as": "harvests.0.cpu"})", "actual 1 (harvests.0.cpu is 0)"},
        {R"("waits.budget_ns": {"max": "99 us"})", " us; at waits.0.budget_ns)"},
        {R"("waits[name=ready].component": "tmc_etr0")", R"(actual "tmc_etf0")"},
        {R"("warnings": {"contains": "x"})", "actual []"},
        {R"("log": [{"contains": "initialized", "count": 5}])", "actual 6"},
        {R"("log": [{"contains": "Unable to map"}])", "actual 0"},
        {R"("bytes.prodused": {"not": 0})", R"(did you mean "produced"?)"},
        {R"("harvests.1.size": {"not": 0})", "harvests has only 1 element"},
        {R"("harvests.-2.size": {"not": 0})", "harvests has only 1 element"},
        {R"("waits[name=redy].timeouts": 0)", R"(did you mean "ready"?)"},
        {R"("waits[nmae=ready].length": 0)", R"(did you mean "name"?)"},
        {R"("bytes[a=b].length": 0)", "bytes is not a list"},
        {R"("time_ns.length": {"not": 0})", R"(has no "length")"},
        {R"("bytes": {"not": 0})", "not a number"},
        {R"("verify.passed": {"not": "false"})", "another kind of value"},
        {R"("verify.failure": {"not": {"min": 0}})", "not a number"},
        {R"("format": {"not": {"min": 2, "same_as": "formt"}})", R"(did you mean "format"?)"},
        {R"("format": {"same_as": "waits.count"})", "values, not one"},
    }));
    const Workspace work;
    const CommandResult result = run_expecting(work, expectation, small_ring);
    INFO(expectation << "\n" << result.err);
    REQUIRE(result.status == 1);
    CHECK_THAT(result.out, Contains("FAILED     c.json:2:") && Contains(message));
    CHECK(!work.report("expectations.0.passed").boolean());
}

TEST_CASE("a malformed expectation is refused before anything runs") {
    const auto [expectation, message] = GENERATE(table<std::string, std::string>({
        {R"("bytes.lost.warp": 0)", R"(did you mean "wrap"?)"},
        {R"("harvests..size": 0)", "is not a path"},
        {R"("waits[name=x": 0)", "is not a path"},
        {R"("harvests[0].size": 0)", "is not KEY=VALUE"},
        {R"("waits[name!=x].length": 0)", "is not KEY=VALUE"},
        {R"("time_ns": {"mni": 1})", R"(did you mean "min"?)"},
        {R"("time_ns": {})", "asks nothing"},
        {R"("time_ns": "64 KiB")", "is not a time"},
        {R"("bytes.produced": "1 ms")", "is not a size"},
        {R"("time_ns": {"min": "2 ms", "max": "1 ms"})", "nothing can pass"},
        {R"("time_ns": {"near": 1})", R"(no "within")"},
        {R"("time_ns": {"near": 1, "within": "nan%"})", "is not a percentage"},
        {R"("log": [{"count": 1}])", "which lines"},
        {R"("log": [{"contains": "a", "count": "many"}])", "is not a number"},
        {R"("log": [{"matches": "(a"}])", "no regular expression"},
        {R"("log": [{"matches": ""}])", "it is empty"},
        {R"("log": [{"matches": "(a)\\1"}])", "invalid escape"},
        {R"("log": [{"matches": "(a{99}){99}"}])", "repetition"},
        {R"("log": [{"matches": "a{1,30000}"}])", "repetition"},
    }));
    const Workspace work;
    const CommandResult result = run_expecting(work, expectation);
    CAPTURE(expectation);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains("c.json:2:") && Contains(message));
    CHECK(!std::filesystem::exists(work.out()));
}

TEST_CASE("a run that does not finish passes only if an expectation names its outcome") {
    const Workspace work;
    CHECK(run_expecting(work, R"("outcome": "limit")", "--limit 100us").status == 0);
    CHECK(run_expecting(work, R"("outcome": "hang")", "--limit 100us").status == 1);
    CHECK(run_expecting(work, R"("outcome": {"not": "hang"})", "--limit 100us").status == 1);
    CHECK(run_expecting(work, R"("format": 1)", "--limit 100us").status == 1);
}

TEST_CASE("every shipped config meets its expectations") {
    const Workspace work;
    const CommandResult result = work.tracefab("test " + shipped("configs") + " --no-guests --junit results.xml");
    INFO(result.out << result.err);
    CHECK(result.status == 0);
    CHECK_THAT(in_junit(work, "string(//testcase[@name='demo']/system-out)"), Contains("expectations"));
}

TEST_CASE("a suite reports each config in order, whatever becomes of the others") {
    const Workspace work;
    work.shell("mkdir -p s/more s/scripts tmp");
    write_file(work / "s/a.json", config_expecting(R"("outcome": "finished")", R"("out": "mine",)"));
    write_file(work / "s/b.json", config_expecting(R"("format": 2)"));
    write_file(work / "s/more/a.json", config_expecting("", R"("limit": "100 us",)"));
    write_file(work / "s/scripts/steps.json", R"({"format": 1, "steps": []})");
    CHECK(work.tracefab("test s").status == 1);

    write_file(work / "s/broken.json", "{");
    const std::string command = "TMPDIR=$PWD/tmp " + tracefab_program() + " test s s/a.json --junit results.xml";
    const CommandResult result = work.shell(command + " -j 4");
    CHECK(result.status == 2);
    CHECK_THAT(
        result.out,
        Contains("skip   s/scripts/steps.json") &&
            Contains(
                "pass   s/a.json\n       warning: the config's \"out\" has no effect, since `test` takes its folder "
                "from --out\nFAIL   s/b.json\n") &&
            Contains("s/b.json:2:1: format: expected 2, actual 1") &&
            Contains("tracefab run s/b.json\nERROR  s/broken.json\n") &&
            Contains(R"(expected "finished", actual "limit")") &&
            Catch::EndsWith("4 configs: 1 passed, 2 failed, 1 error\n"));
    CHECK(in_junit(work, "concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)") == "421");
    CHECK(in_junit(work, "concat(count(//testcase), count(//failure), count(//error))") == "421");
    CHECK(in_junit(work, "string(//testcase[2]/failure/@message)") == "s/b.json:2:1: format: expected 2, actual 1");
    CHECK(work.shell("find tmp out s/mine -mindepth 1").out.empty());

    const std::string xml = read_file(work / "results.xml");
    CHECK(work.shell(command + " -j 1").out == result.out);
    CHECK(read_file(work / "results.xml") == xml);
}

TEST_CASE("a suite applies settings to every config, and keeps results on request") {
    const Workspace work;
    work.shell("mkdir -p s/more t");
    for (const char* name : {"s/a.json", "s/more/a.json", "t/a.json"}) {
        write_file(work / name, config_expecting(R"("harvests.0.cpu": 1)", R"("set": {"os.cpu": 0},)"));
    }
    CHECK_THAT(work.tracefab("test t --set os.cpu=2").out, Contains("tracefab run t/a.json --set os.cpu=2\n"));
    CHECK(work.tracefab("test s t --set os.cpu=1 --out s/kept").status == 0);
    CHECK(work.shell("ls s/kept").out == "a\na-2\nmore-a\n");
    CHECK(work.tracefab("run t/a.json --set os.cpu=1 && diff -r out s/kept/a").status == 0);
    // The kept reports name a platform, but are no configs.
    CHECK_THAT(work.tracefab("test s --set os.cpu=1").out, Contains("2 configs: 2 passed"));
}

TEST_CASE("a suite that could test nothing, or would harm a config, is refused") {
    const Workspace work;
    const std::string config = config_expecting("");
    write_file(work / "a.json", config);
    work.shell("mkdir empty");
    for (const std::string& arguments :
         std::vector<std::string>{"", "empty", shipped("platforms"), "a.json absent", "a.json -j 0", "--junit a.json .",
                                  ". --junit empty"}) {
        const CommandResult result = work.tracefab("test " + arguments);
        CAPTURE(arguments);
        CHECK(result.status == 2);
        CHECK_THAT(result.out, !Contains("pass"));
    }
    CHECK(read_file(work / "a.json") == config);
}

TEST_CASE("JUnit XML is well-formed whatever bytes a name or a message holds") {
    const Workspace work;
    // Markup, controls, a stray byte, an overlong form, a surrogate, U+FFFF, a code too large and a cut character.
    write_file(
        work / "<a>&\"'\n]]>\u00e9\U0001f600\x01\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbf\xf4\x90\x80\x80\xe2\x82.json",
        config_expecting(R"("platform": "</failure>\u0000\uffff&")"));
    CHECK(work.tracefab("test . --junit results.xml").status == 1);
    CHECK_THAT(in_junit(work, "string(//testcase/@name)"), Catch::StartsWith("<a>&\"'\n]]>\u00e9\U0001f600\ufffd"));
    CHECK_THAT(in_junit(work, "string(//failure)"), Contains(R"(expected "</failure>)"));
}

/// Starts a suite as $suite, and waits until $child, its first test, is blocked on a config that is a named pipe.
std::string start_blocked_suite(const Workspace& work) {
    write_file(work / "good.json", config_expecting(""));
    return "mkdir tmp && mkfifo stuck.json && set -m; TMPDIR=$PWD/tmp " + tracefab_program() +
           " test stuck.json good.json -j 1 & suite=$!; exec 3>stuck.json; child=$(pgrep -P $suite); ";
}

TEST_CASE("a test that crashes is an error, and the rest run") {
    const Workspace work;
    const CommandResult result = work.shell(start_blocked_suite(work) + "kill -KILL $child; wait $suite");
    CHECK(result.status == 1);
    CHECK_THAT(result.out, Contains("ERROR  stuck.json") && Contains("signal 9") && Contains("pass   good.json"));
}

TEST_CASE("an interrupted suite leaves no process and no temporary folder") {
    const Workspace work;
    const CommandResult result =
        work.shell(start_blocked_suite(work) + "trap : INT; ls tmp | wc -l; kill -INT $suite; wait $suite; " +
                   "echo $?; ls tmp | wc -l; test -e /proc/$child || echo gone");
    CHECK(result.out == "1\n130\n0\ngone\n");
}

}  // namespace
}  // namespace tracefab::test
