// `tracefab platform show`, with Graphviz as the judge of --dot.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Has Graphviz lay the platform out into the file "graph". It must have nothing to complain of.
void lay_out(const Workspace& work, const std::string& platform, const std::string& format) {
    const CommandResult result = work.tracefab("platform show " + platform + " --dot | dot -T" + format + " -o graph");
    CHECK_THAT(result.err, Catch::Equals(""));
    REQUIRE(result.status == 0);
}

TEST_CASE("Graphviz finds in --dot the links, tracers and triggers of the platform") {
    const std::string platform = GENERATE("juno-r2", "k3", "sc7180", "soc600", "many");
    CAPTURE(platform);
    const Workspace work;
    lay_out(work, platform, "plain");
    const auto drawn = [&](const std::string& style) {
        return work.shell(R"(awk '$1 == "edge" && $(NF - 1) == ")" + style + "\" { print $2, $3 }' graph | sort -u")
            .out;
    };
    const auto described = [&](const std::string& pairs) {
        return work
            .tracefab("platform show " + platform + " --json | jq -r '" + pairs +
                      R"( | map(split(".")[0]) | join(" ")' | sort -u)")
            .out;
    };
    CHECK_THAT(drawn("solid"), Catch::Contains("tmc_etf0") && Catch::Equals(described(".links[]")));
    CHECK(drawn("dotted") == described(".components | to_entries[] | select(.value.cpu) | [.value.cpu, .key]"));
    CHECK(drawn("dashed") == described(".triggers[]?"));
}

TEST_CASE("the graph gives ports, addresses and sizes, after --set") {
    const Workspace work;
    lay_out(work, "juno --set tmc_etf0.size=8K", "plain");
    CHECK_THAT(read_file(work / "graph"), Catch::Contains(R"("tmc_etf0\netf, 8 KiB, 400 MHz\n0x20010000)"));
    CHECK_THAT(work.shell("grep 'edge etm4 funnel2' graph").out, Catch::Contains(" in2 "));
    CHECK_THAT(work.shell("grep 'edge replicator0 tmc_etr0' graph").out, Catch::Contains(" out1 "));
}

TEST_CASE("a platform's own words stay text, in Graphviz and on a terminal") {
    const Workspace work;
    std::string endless;
    while (endless.size() < 40'000) {
        endless += "€&";
    }
    write_file(work / "odd.json", R"({ "format": 1, "extends": "juno", "name": "a\"]; x -> y [\\",
        "description": "<b>&lt;\\N\\l\u001b[2J\nend",
        "components": { "cpu0": { "description": "\"];z[\u0007é\\" }, "cpu1": { "description": ")" +
                                      endless + R"(" },
                        "tpiu0": null, "node": { "type": "etb", "base": "0x1000", "clock": "atb" } },
        "links": [ ["replicator0.out0", "node"] ] })");
    lay_out(work, "odd.json", "svg");
    const auto text_in = [&](const std::string& title, const std::string& line) {
        return work
            .shell("xmllint --xpath 'string(//*[*[1] = \"" + title + R"("]/*[name() = "text"][)" + line + "])' graph")
            .out;
    };
    CHECK(text_in("fabric", "1") == "a\"]; x -> y [\\\n");
    CHECK(text_in("fabric", "2") == "<b>&lt;\\N\\l?[2J?end\n");
    CHECK(text_in("cpu0", "last()") == "\"];z[?é\\\n");
    CHECK_THAT(text_in("cpu1", "last()"), Catch::StartsWith("€&€&") && Catch::EndsWith("...\n"));
    CHECK(text_in("node", "1") == "node\n");
    CHECK_THAT(work.tracefab("platform show odd.json").out,
               Catch::Contains("?[2J?end\n") && Catch::Contains("z[?é") && Catch::Contains("-> node\n"));
}

TEST_CASE("the flag --dot goes with show alone, and not with --json") {
    const CommandResult result =
        Workspace().tracefab(GENERATE("platform show juno --dot --json", "platform list --dot"));
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::StartsWith("tracefab: --dot: "));
}

}  // namespace
}  // namespace tracefab::test
