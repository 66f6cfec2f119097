// Register scripts, run on a Juno. Identification values are from the TMC's manual.
#include "software/script/script.hpp"

#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "src/config/refusal.hpp"
#include "src/software/stage.hpp"
#include "support/catch.hpp"
#include "text/wording.hpp"

namespace tracefab::test {
namespace {

script::Script script_of(const std::string& text, bool has_workload = false, bool verifies = false) {
    return {script::read_source(parse_json(text, "s.json"), "s.json"), has_workload, verifies};
}

std::string noted(const Findings& findings, std::string_view key) {
    return one_line_json(*findings.section->value.find(key));
}

TEST_CASE("script: an expression has the value that C gives it") {
    const auto [text, value] = GENERATE(table<std::string, std::uint64_t>({
        {"1 + 2 * 3", 1 + 2 * 3},
        {"1 << 2 + 3", 1U << (2 + 3)},
        {"6 & 3 | 8 ^ 1", (6U & 3U) | (8U ^ 1U)},
        {"1\u00a0+\u202f2", 1 + 2},
        {"100 - 10 - 1", 100 - 10 - 1},
        {"100 / 7 / 2", 100 / 7 / 2},
        {"~0xff", ~0xffULL},
        {"0 - 1", UINT64_MAX},
        {"high(0x123456789) + low(0x123456789)", 0x1 + 0x23456789},
    }));
    CAPTURE(text);
    CHECK(script::Expression(Json(text), script::Scope()).evaluate({}) == value);
}

TEST_CASE("script: delays add up, and a run that makes no trace is meant") {
    JunoStage stage;
    script::Script script = script_of(R"({"steps": [{"loop": 7, "steps": [{"delay": "3 us"}]}, {"delay": "5 ns"}]})");
    const Findings findings = stage.perform(script);
    CHECK(stage.end == microseconds(7ULL * 3) + nanoseconds(5));
    CHECK(findings.outcome == Outcome::Finished);
    CHECK(findings.subject == "s.json on");
    CHECK(findings.silence == Findings::Silence::IsMeant);
    CHECK(findings.failures.empty());
    CHECK(findings.logs.empty());
}

TEST_CASE("script: only the expectation that does not hold is a failure") {
    JunoStage stage;
    // An ETF's DEVTYPE is 0x32, and RSZ counts its 64 KiB in words.
    script::Script script = script_of(R"({"steps": [{"expect": "tmc_etf0.RSZ", "value": "65536 / 4"},
        {"expect": "tmc_etf0.DEVTYPE", "value": "0x21"}]})");
    const Findings findings = stage.perform(script);
    REQUIRE(findings.failures.size() == 1);
    CHECK_THAT(findings.failures[0], Catch::EndsWith("tmc_etf0.DEVTYPE: expected 0x21, actual 0x32"));
    CHECK(findings.headline_cause == findings.failures[0]);
    CHECK_THAT(findings.lines, Catch::StartsWith(bad_news("FAILED")));
}

TEST_CASE("script: a CPU that waits goes on when another signals") {
    JunoStage stage;
    script::Script script = script_of(R"({"cpus": {"0": [{"wait": "go"}, {"delay": "2 us"}],
        "1": [{"delay": "5 us"}, {"signal": "go"}]}})");
    CHECK(stage.perform(script).failures.empty());
    CHECK(stage.end == microseconds(5 + 2));
}

TEST_CASE("script: an endless loop ends at the limit, or else after 20 ms") {
    JunoStage stage;
    stage.limit = GENERATE(std::optional<Time>(), std::optional(milliseconds(3)));
    script::Script script = script_of(R"({"steps": [{"loop": "forever", "steps": [{"delay": "7 ms"}]}]})");
    const Findings findings = stage.perform(script);
    CHECK(stage.end == stage.limit.value_or(milliseconds(20)));
    CHECK(findings.outcome == Outcome::Limit);
    CHECK(noted(findings, "ended_by") == R"("limit")");
}

TEST_CASE("script: it names its dump beforehand, and that holds what was filled in") {
    JunoStage stage;
    script::Script script = script_of(R"({"steps": [{"fill": "$memory", "words": "0x64636261", "count": 2, "step": 1},
        {"dump": "words.bin", "address": "$memory", "size": 8}]})");
    stage.perform(script);
    CHECK(script.file_names(stage).contains("words.bin"));
    CHECK(read_file(stage.folder / "words.bin") == "abcdbbcd");
}

TEST_CASE("script: it runs as many instructions as it is told, and knows why they left no trace") {
    JunoStage stage;
    script::Script script = script_of(R"({"steps": [{"run": 1000}, {"run": 234}]})", true);
    const Findings findings = stage.perform(script);
    CHECK(stage.hardware().platform.cpu(CpuId{0}).retired() == 1234);
    CHECK_THAT(findings.session_summaries.at(0).why_empty, Catch::StartsWith("etm0 never started"));
}

TEST_CASE("script: trace that is dumped from memory names no source unless the ETR formats it") {
    const std::string formats = GENERATE("0", "1");
    JunoStage stage;
    const std::string set_up =
        R"({"write": "tmc_etr0.LAR", "value": "0xC5ACCE55"}, {"write": "tmc_etr0.FFCR", "value": )" + formats + "},";
    script::Script script =
        script_of(R"({"steps": [)" + set_up +
                      R"({"run": 10}, {"dump": "trace.bin", "address": "$memory", "size": 16, "trace": true}]})",
                  true);
    CHECK((stage.perform(script).why_no_source == nullptr) == (formats == "1"));
}

TEST_CASE("script: what needs a workload is refused without one") {
    JunoStage stage;
    CHECK_THAT(refusal_of([&] { script_of(R"({"steps": [{"run": "all"}]})").prepare(stage); }),
               Catch::Contains("there is no workload"));
    CHECK_THAT(refusal_of([&] { script_of(R"({"steps": []})", true, true).prepare(stage); }),
               Catch::StartsWith("--verify"));
}

}  // namespace
}  // namespace tracefab::test
