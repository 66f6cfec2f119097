// Expectations, against a report that is made up.
#include "expect/expectations.hpp"

#include "config/json_syntax.hpp"
#include "src/config/refusal.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

ExpectationResult result_of(const std::string& expectation) {
    RunReport report;
    report.time = microseconds(1050);
    report.bytes = {.produced = 4096, .delivered = 3072};
    report.bytes.lost[raw(Loss::Wrap)] = 1024;
    report.records.harvests.push_back({.cpu = CpuId{0}, .size = 1024});
    report.records.harvests.push_back({.cpu = CpuId{1}, .size = 2048});
    report.records.harvests.push_back({.cpu = CpuId{1}});
    const ScratchDir work;
    write_file(work / "dmesg.txt", "etr: timeout 1\netf: enabled\netr: timeout 2\n");
    return Expectations(parse_json("{" + expectation + "}", "expect")).check(report, work / "dmesg.txt").at(0);
}

TEST_CASE("an expectation holds up to its bound, and no further") {
    const auto [holds, fails] = GENERATE(table<std::string, std::string>({
        {R"("bytes.produced": "4 KiB")", R"("bytes.produced": 4000)"},
        {R"("bytes.produced": {"min": 4096})", R"("bytes.produced": {"min": 4097})"},
        {R"("bytes.produced": {"max": "0x1000"})", R"("bytes.produced": {"max": "0xfff"})"},
        {R"("time_ns": "1.05 ms")", R"("time_ns": 1050)"},
        {R"("time_ns": {"near": "1 ms", "within": "5%"})", R"("time_ns": {"near": "1 ms", "within": "4.9%"})"},
        {R"("time_ns": {"near": "1.1 ms", "within": "50 us"})", R"("time_ns": {"near": "1.1 ms", "within": "49 us"})"},
        {R"("outcome": "Finished")", R"("outcome": {"not": "finished"})"},
        {R"("bytes.lost.barrier": 0)", R"("bytes.lost.wrap": 0)"},
        {R"("bytes.lost.wrap": {"same_as": "harvests.0.size"})",
         R"("bytes.lost.wrap": {"same_as": "harvests.1.size"})"},
        {R"("harvests.size": {"max": 2048})", R"("harvests.size": {"min": 1})"},
        {R"("harvests[cpu=1].length": 2)", R"("harvests[cpu=1].length": 3)"},
        {R"("harvests[cpu=1].0.size": 2048)", R"("harvests[cpu=1].-1.size": 2048)"},
        {R"("log": [{"contains": "timeout", "count": 2}])", R"("log": [{"contains": "timeout", "count": 1}])"},
        {R"("log": [{"matches": "^etf: .*d$"}])", R"("log": [{"matches": "^timeout"}])"},
    }));
    CAPTURE(holds, fails);
    CHECK(result_of(holds).passed);
    CHECK(!result_of(fails).passed);
}

TEST_CASE("what the report cannot answer fails, even under not") {
    const std::string path = GENERATE("bytes.producd", "harvests.3.size", "harvests[cpu=2].size", "platform");
    CAPTURE(path);
    for (const char* condition : {R"({"min": 1})", R"({"not": {"min": 1}})"}) {
        const ExpectationResult result = result_of('"' + path + "\": " + condition);
        CHECK(!result.passed);
        CHECK(!result.note.empty());
    }
}

TEST_CASE("a failure among many values names the first that fails") {
    const ExpectationResult result = result_of(R"("harvests.size": {"max": 1024})");
    CHECK(result.actual.scalar() == "2048");
    CHECK(result.note == "at harvests.1.size");
}

TEST_CASE("an expectation that nothing or anything would meet is refused") {
    const auto [written, cause] = GENERATE(table<std::string, std::string>({
        {R"("time_ns": {"min": 2, "max": 1})", "nothing can pass"},
        {R"("time_ns": {})", "asks nothing"},
        {R"("platform": {"contains": ""})", "every text contains"},
        {R"("bytes.lost.wrapp": 0)", "cause of loss"},
        {R"("bytes..lost": 0)", "is not a path"},
    }));
    CHECK_THAT(refusal_of([&text = written] { result_of(text); }), Catch::Contains(cause));
}

}  // namespace
}  // namespace tracefab::test
