#include "config/json_syntax.hpp"
#include "end_to_end/tool.hpp"
#include "end_to_end/viewers/browser.hpp"
#include "support/catch.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"
#include "verify/gap_history.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Catch::Matches;

/// What a reader sees of a page.
class Sight {
public:
    explicit Sight(const std::filesystem::path& page)
        : seen_(in_browser(page, std::string(R"({
            headline: texts('h1')[0], headings: texts('h2').join(), everything: page.body.textContent,
            fabric: texts('#fabric text').join(), red: texts('#fabric .bad text').join(),
            orange: texts('#fabric .warn:has(rect) text').join(), links: texts('#fabric title').join('\n'),
            timeline: texts('#timeline text').join(), ledger: texts('#ledger td').join('|'),
            waits: texts('#waits td').join('|'), map: texts('#map .on').join(),
            answer: texts('#answer td').join('|'), axes: texts('.chart text').join('|'),
            dots: all('.chart').slice(0, 1).flatMap(chart => [...chart.querySelectorAll('circle')])
                .map(dot => dot.getAttribute('fill') == '#fff' ? 'hollow' : 'solid').join(),
            foreign: all('script, link, img, iframe, [src], [href], [onload]').map(each => each.tagName).join(),
            clashes: )") + clashing_labels +
                                     "}")) {
        CHECK((*this)["clashes"].empty());
        CHECK((*this)["foreign"].empty());
        CHECK(file_size(page) < 5'000'000);
        // Whatever ended an element or an attribute early would also spoil this.
        CHECK(shell("xmllint --noout --huge " + quoted_word(page)).err.empty());
    }

    std::string operator[](std::string_view part) const { return seen_.find(part)->string(); }

private:
    Json seen_;
};

Sight sight_of(const Workspace& work, const std::string& arguments, int status = 0) {
    work.run(arguments, status);
    return Sight(work.out() / "report.html");
}

/// Each of `count` threads computes and sleeps, round after round.
void write_threads(const Workspace& work, int count, int rounds, const std::string& name = "main") {
    write_file(work / "threads.json",
               R"({"format": 1, "programs": {"main": [{"exec": )" + json_string(name + "2") + "}], " +
                   json_string(name + "2") + R"(: [{"repeat": )" + std::to_string(count) +
                   R"(, "steps": [{"thread": [{"repeat": )" + std::to_string(rounds) +
                   R"(, "steps": [{"compute": 300}, {"sleep": "100 ns"}]}]}]}, {"wait": "all"}]}})");
}

TEST_CASE("the demo's page has every part, with the report's figures") {
    const Workspace work;
    const Sight page = sight_of(work, shipped("configs/demo.json"));
    const std::string bytes = grouped(work.count("bytes.produced"));
    CHECK(page["headline"] ==
          "Nothing lost: " + grouped(shipped_sort_addresses().size()) + " instructions in " + bytes + " bytes");
    CHECK(page["headings"] == "Fabric,Timeline,Ledger,Software's waits,Findings");
    CHECK_THAT(page["fabric"], Contains("etm5") && Contains("tpiu0") && Contains("memory"));
    CHECK((page["red"] + page["orange"]).empty());
    CHECK_THAT(page["timeline"], Contains("CPU 0,sort") && Contains("tmc_etr0") && Contains("1 harvest"));
    CHECK(page["ledger"] == "Delivered|" + bytes + "|100%");
    CHECK_THAT(page["waits"], Catch::StartsWith("tmc_etr0 flush|"));
}

TEST_CASE("the page says when a buffer wrapped") {
    const Workspace work;
    const Sight page =
        sight_of(work, "--platform juno --sysfs --sink tmc_etr0 --buffer-size 32K --waves tmc_etr0 --workload " +
                           shipped("traces/sort.tfr"));
    const std::string share = percentage(
        share_of(work.count("bytes.lost.wrap") + work.count("bytes.lost.barrier"), work.count("bytes.produced")));
    REQUIRE_THAT(page["headline"], Catch::StartsWith(share + " lost: tmc_etr0 wrapped at "));
    const double wrapped_us = std::stod(
        work.shell("awk '/^#/ { t = substr($0, 2) } /^b1000000000000000 / { print t / 1e6; exit }' out/waves.vcd").out);
    CHECK(std::stod(page["headline"].substr(page["headline"].find(" at ") + 4)) == Approx(wrapped_us).margin(0.3));
    CHECK_THAT(page["timeline"], Contains("full at 32 KiB") && Contains("gap"));
}

TEST_CASE("the page marks the bottleneck, wherever it is") {
    const Workspace work;
    const std::string run = "--platform juno --workload " + shipped("traces/sort.tfr") + " --set tmc_etf0.size=1K ";
    CHECK(sight_of(work, run + "--sysfs --sink tpiu0 --set tpiu0.width=32 --set tpiu0.port_clock=10MHz")["orange"] ==
          "tpiu0,bottleneck");
    const Sight page = sight_of(work, run + "--per-thread -e cs_etm/@tmc_etr0/u --set memory.write_latency=20us");
    CHECK(page["orange"] == "tmc_etr0,bottleneck");
    CHECK_THAT(page["headline"], Matches("[0-9.]+% lost: the tracer's FIFO overflowed .*, held up by tmc_etr0"));
}

TEST_CASE("the page marks a deadlock, and not its cure") {
    const Workspace work;
    const Sight page = sight_of(work, shipped("configs/sg-hang.json"));
    CHECK_THAT(page["headline"], Matches("Deadlock at .* us: interconnect and tmc_etr0 wait for each other"));
    CHECK_THAT(page["red"], Contains("tmc_etr0,deadlock") && Contains("interconnect,deadlock") && !Contains("etf"));
    CHECK_THAT(page["timeline"], Contains("timeouts,hang"));
    CHECK_THAT(page["waits"], Contains("never came"));
    CHECK(sight_of(work, shipped("configs/sg-hang-cured.json"))["red"].empty());
}

TEST_CASE("the fork loss shows its bursts, although a second lies between them") {
    const Workspace work;
    const Sight page = sight_of(work, shipped("configs/fork-loss.json"));
    CHECK_THAT(page["headline"], Contains("% lost: left in a buffer"));
    CHECK_THAT(page["timeline"], Contains("CPU 1,fork,fork") && Contains("CPU 5,fork,fork"));
}

TEST_CASE("128 busy CPUs fit the page, however often they switch") {
    const Workspace work;
    write_threads(work, 128, 200);
    const Sight page = sight_of(work,
                                "--platform many -a -e cs_etm//u --set driver.trace_ids=per_sink --set os.fork_time=0 "
                                "--count-only --workload threads.json");
    REQUIRE(work.count("scheduler.switches") > 40'000);
    CHECK_THAT(page["fabric"], Contains("16 \u00d7 etm4") && Contains("tmc_etr7"));
    CHECK_THAT(page["everything"], Contains("several tasks within") && Contains("CPU 64"));
}

TEST_CASE("the page and the timeline show loss to the end of the run, however many gaps there are") {
    const Workspace work;
    write_file(work / "dense.json", R"({"format": 1, "programs": {"main": [
        {"compute": 36000000, "branch_density": 0.3, "indirect_share": 0.5}]}})");
    const Sight page = sight_of(work,
                                "--platform juno --per-thread -e cs_etm/@tmc_etr0/u -m ,64M --workload dense.json "
                                "--set etm0.width=8 --set cpu0.ipc=4 --timeline");
    REQUIRE(work.count("gap_totals.count") > GapHistory::most);
    const auto of_timeline = [&work](const std::string& filter) {
        return std::stod(work.shell("jq '.traceEvents | " + filter + "' out/timeline.json").out);
    };
    const std::string clusters = "map(select(.args.gaps))";
    CHECK(of_timeline(clusters + " | map(.args.gaps) | add") == static_cast<double>(work.count("gap_totals.count")));
    CHECK(of_timeline(clusters + " | map(.args.instructions) | add") ==
          static_cast<double>(work.count("gap_totals.instructions")));
    CHECK(of_timeline(clusters + " | length") <= GapHistory::most);
    CHECK(of_timeline(clusters + " | map(.ts + .dur) | max") ==
          Approx(of_timeline(R"(map(select(.name == "main") | .ts + .dur) | max)")).epsilon(0.01));
    const Json short_of_the_task = in_browser(work.out() / "report.html", R"(
        all('#timeline path.c0')[0].getBoundingClientRect().right - all('#gaps path')[0].getBoundingClientRect().right)");
    CHECK(std::abs(std::stod(short_of_the_task.scalar())) < 5);
}

TEST_CASE("the page gives stalls, slowed tasks and the bytes in a beat") {
    const Workspace work;
    const Sight page = sight_of(work,
                                "--platform juno -a -e cs_etm/@tmc_etr0/u --set driver.etm_stall=3 --set etm0.width=8 "
                                "--set cpu0.ipc=16 --workload " +
                                    shipped("traces/fork.tfr"));
    CHECK_THAT(page["headline"], Matches("Nothing lost, but CPU 0 was stalled for [0-9.]+% of its running time"));
    CHECK_THAT(page["headings"], Contains("Stalls,Slowdown by task"));
    CHECK_THAT(page["fabric"], Contains("%, 1 B"));
}

TEST_CASE("a script's run has a page too") {
    const Workspace work;
    CHECK_THAT(sight_of(work, shipped("configs/script-flush-unanswered.json"))["headline"],
               Catch::StartsWith("Hang at "));
    CHECK_THAT(sight_of(work, shipped("configs/script-k3.json"))["fabric"], Contains("rv_encoder"));
}

TEST_CASE("the page of a run that fails never says that all is well") {
    const Workspace work;
    write_file(work / "wrong.json", R"({"format": 1, "steps": [{"expect": "tmc_etf0.RSZ", "value": 1}]})");
    CHECK_THAT(sight_of(work, "--platform juno --script wrong.json", 1)["headline"],
               Catch::StartsWith("The script failed: ") && Contains("RSZ"));
    CHECK_THAT(sight_of(work, shipped("configs/sg-hang.json"))["everything"],
               Contains("what the config expects") && Contains("came only after a write"));
    work.shell(R"(jq '.expect = {"bytes.produced": {"min": 1}} | del(.workload)' )" + shipped("configs/sg-hang.json") +
               " >unnamed.json");
    CHECK_THAT(sight_of(work, "unnamed.json --workload " + shipped("traces/sort.tfr"), 1)["everything"],
               !Contains("what the config expects"));
    write_file(work / "unmet.json", R"({"format": 1, "platform": "juno", "expect": {"bytes.produced": 1}})");
    CHECK(sight_of(work, "unmet.json --per-thread --workload " + shipped("traces/sort.tfr"), 1)["headline"] ==
          "Nothing lost, but the run is not as expected");
}

TEST_CASE("the page's share of what was never traced is that of the report") {
    const Workspace work;
    const Sight page = sight_of(work, "--platform many -a -e cs_etm//k --workload " + shipped("traces/fork-exec.json"));
    const double untraced = std::stod(work.shell("jq '[.gaps[].instructions] | add' out/report.json").out);
    const double share = untraced / (untraced + static_cast<double>(work.count("instructions.traced")));
    CHECK_THAT(page["headline"], Catch::StartsWith(percentage(share) + " never traced"));
}

TEST_CASE("a link that skips columns passes through no box") {
    const Workspace work;
    write_file(work / "diamond.json", R"({"format": 1, "extends": "db410c", "components": {
        "fork": {"type": "replicator", "clock": "atb"}, "slice": {"type": "sync_bridge", "clock": "atb"},
        "join": {"type": "funnel", "clock": "atb"}}, "links": [["funnel0", "fork"], ["fork.out0", "slice"],
        ["slice", "join.in0"], ["fork.out1", "join.in1"], ["join", "tmc_etf0"]]})");
    work.run("--platform diamond.json --workload " + shipped("traces/sleep.tfr"));
    const Json crossed = in_browser(work.out() / "report.html", R"(all('#fabric .line').filter(line => {
        const inner = Array.from({length: 19}, (_, step) => line.getPointAtLength(line.getTotalLength() * (step + 1) / 20));
        return all('#fabric .box').some(box => inner.some(point => box.isPointInFill(point)));
    }).length)");
    CHECK(crossed.scalar() == "0");
}

TEST_CASE("users' names stay text in the page and the timeline") {
    const Workspace work;
    const std::string name = "\"><img src=x>&'";
    write_threads(work, 2, 2, name);
    write_file(work / "board.json", R"({"format": 1, "extends": "juno", "name": "</title><script>x()</script>"})");
    const Sight page = sight_of(work, "--platform ./board.json --workload threads.json --timeline");
    CHECK_THAT(page["everything"], Contains("</title><script>x()</script>") && Contains(name.substr(0, 12)));
    CHECK_THAT(work.shell("jq -r '.traceEvents[].name' out/timeline.json").out, Contains(name.substr(0, 12)));
}

TEST_CASE("a sweep's page has its map, or its curve") {
    const Workspace work;
    write_file(work / "ring.json", R"({"format": 1, "platform": "juno", "expect": {"gap_totals.count": 0},
        "session": {"event": "cs_etm/@tmc_etr0/u", "per_thread": true}})");
    const std::string sweep =
        "sweep ring.json --vary session.aux_size=32K..128K --workload " + shipped("traces/sort.tfr") + " ";
    REQUIRE(work.tracefab(sweep + "--vary tmc_etf0.size=4K,8K --out map").status == 0);
    const Sight map(work / "map/results.html");
    CHECK(map["headline"] == "4 of 6 points finished and lost no trace");
    CHECK(map["map"] == "loss*,loss*,ok,ok,ok,ok");
    REQUIRE(work.tracefab(sweep + "--out curve").status == 0);
    const Sight curve(work / "curve/results.html");
    CHECK(curve["headings"] == "Curves,Points");
    CHECK(curve["dots"] == "hollow,solid,solid");
}

TEST_CASE("a search's page opens with its answers, and its axes have units") {
    const Workspace work;
    write_file(work / "ring.json", R"({"format": 1, "platform": "juno", "expect": {"buffers.0.size": {"min": 3000000}},
        "session": {"event": "cs_etm/@tmc_etr0/u", "per_thread": true}})");
    const std::string sweep = "sweep ring.json --workload " + shipped("traces/sort.tfr") + " ";
    const std::string search = "--find session.aux_size=1M..8M --measure buffers.0.size ";
    REQUIRE(work.tracefab(sweep + search + "--vary values.bus_width=32,64 --out two").status == 0);
    const Sight two(work / "two/results.html");
    CHECK(two["headline"] ==
          "Found: session.aux_size passes from 4 MiB with values.bus_width=32 bits; from 4 MiB with 64 bits");
    CHECK(two["headings"] == "Answer,Curves,Points");
    const std::string answer = R"(from 4 MiB|2 MiB|buffers.0.size: expected {"min": 3000000}, actual 2097152)";
    CHECK(two["answer"] == "32 bits|" + answer + "|64 bits|" + answer);
    CHECK_THAT(two["axes"], Catch::StartsWith("buffers.0.size|session.aux_size|1 MiB|2 MiB|4 MiB|8 MiB|"
                                              "0 B|4 MiB|8 MiB|"));
    CHECK_THAT(two["everything"], Contains("actual 1048576"));

    REQUIRE(work.tracefab(sweep + "--find values.bus_width=16..64 --out one").status == 0);
    const Sight one(work / "one/results.html");
    CHECK(one["answer"] == "at every sample from 16 bits||");
    CHECK_THAT(one["axes"], Contains("|values.bus_width|16 bits|32 bits|64 bits|"));
}

}  // namespace
}  // namespace tracefab::test
