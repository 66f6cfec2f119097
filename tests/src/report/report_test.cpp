// The report of runs that are made up, so that each figure is known.
#include "config/json_writer.hpp"
#include "report/failure.hpp"
#include "report/html/headline.hpp"
#include "report/json/report_json.hpp"
#include "report/text/summary.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Tone = html::Headline::Tone;

RunReport clean_run() {
    RunReport report;
    report.subject = "sort on CPU 0 of";
    report.platform = "board";
    report.sink = "etr";
    report.time = microseconds(1500);
    report.instructions = {.retired = 5000, .traced = 4000, .delivered = 4000, .is_exact = true};
    report.bytes = {.produced = 1000, .delivered = 1000};
    return report;
}

std::string json_at(const RunReport& report, std::initializer_list<std::string_view> keys) {
    const Json tree = report_tree(report, true);
    const Json* value = &tree;
    for (const std::string_view key : keys) {
        value = value != nullptr ? value->find(key) : nullptr;
    }
    return value != nullptr ? one_line_json(*value) : "absent";
}

TEST_CASE("a run that lost nothing says so, with the bits that an instruction took") {
    const RunReport report = clean_run();
    CHECK_THAT(findings_text(report), Catch::StartsWith("sort on CPU 0 of board finished after 1.5") &&
                                          Contains("4,000 of 5,000 instructions in 1,000 bytes (2.00 bits each)") &&
                                          Contains(" nothing\n"));
    CHECK(html::headline_of(report, {}).tone == Tone::Good);
    CHECK(reasons_to_fail(report).empty());
}

TEST_CASE("the headline names the largest of the losses") {
    RunReport report = clean_run();
    report.bytes.lost[raw(Loss::Unread)] = 250;
    report.instructions.dropped = 1000;
    CHECK_THAT(html::headline_of(report, {}).text, Catch::StartsWith("25") && !Contains("overflowed"));
    report.instructions.dropped = 6000;
    CHECK_THAT(html::headline_of(report, {}).text, Catch::StartsWith("60") && Contains("overflowed"));
    CHECK(json_at(report, {"bytes", "lost", "unread"}) == "250");
    CHECK_THAT(findings_text(report), !Contains(" nothing\n"));
}

TEST_CASE("slowdown compares the time for an instruction, so it suits runs of equal length too") {
    RunReport report = clean_run();
    report.pace = {{microseconds(10), 4000}};
    report.untraced_pace = {{{microseconds(10), 5000}}};
    report.captured_instructions = 3000;
    CHECK(std::stod(json_at(report, {"workload", "slowdown"})) == Approx(5000.0 / 4000 - 1));
    CHECK(std::stod(json_at(report, {"workload", "overhead"})) == Approx(1 - 4000.0 / 5000));
    CHECK(std::stod(json_at(report, {"workload", "share_captured"})) == Approx(3000.0 / 4000));
    report.untraced_pace.reset();
    CHECK(json_at(report, {"workload", "slowdown"}) == "null");
}

TEST_CASE("the findings of software that the report has never heard of reach every part of it") {
    RunReport report = clean_run();
    report.section = {.key = "firmware", .value = Json::object().add("boots", 2)};
    report.lines = "Firmware   booted twice\n";
    report.failures = {"it booted twice"};
    report.headline = "The firmware failed: ";
    report.headline_cause = "a watchdog";
    CHECK(json_at(report, {"firmware", "boots"}) == "2");
    CHECK(json_at(report, {"program"}) == "absent");
    CHECK_THAT(findings_text(report), Contains(report.lines));
    CHECK(reasons_to_fail(report) == report.failures);
    CHECK(html::headline_of(report, {}).text == "The firmware failed: a watchdog");
}

TEST_CASE("what a run without trace means is for its software to say") {
    using enum Findings::Silence;
    const auto [silence, shows_counts, tone] = GENERATE(table<Findings::Silence, bool, Tone>(
        {{IsAFault, true, Tone::Doubtful}, {MayBeMeant, false, Tone::Doubtful}, {IsMeant, false, Tone::Good}}));
    RunReport report;
    report.silence = silence;
    CHECK((findings_text(report).find("Traced") != std::string::npos) == shows_counts);
    CHECK(html::headline_of(report, {}).tone == tone);
}

TEST_CASE("a run that does not finish fails, unless an expectation names its outcome") {
    RunReport report = clean_run();
    report.outcome = Outcome::Limit;
    CHECK(reasons_to_fail(report).size() == 1);
    report.expectations = {{.path = "outcome", .expected = Json::object().add("not", "hang"), .passed = true}};
    CHECK(reasons_to_fail(report).size() == 1);
    report.expectations[0].expected = "limit";
    CHECK(reasons_to_fail(report).empty());
}

TEST_CASE("the bottleneck is where the stalls end") {
    Activity activity{.links = {{.from = 0, .to = 1, .stalled_share = 0.9},
                                {.from = 1, .to = 2, .stalled_share = 0.3},
                                {.from = 2, .to = 3, .stalled_share = 0.01}}};
    CHECK(activity.bottleneck() == 2U);
    activity.links[1].stalled_share = 0;
    CHECK(activity.bottleneck() == 1U);
    activity.links[0].stalled_share = 0.09;
    CHECK(!activity.bottleneck());
}

TEST_CASE("the summary has a command for each session that has trace") {
    RunReport report = clean_run();
    report.session_summaries = {{.has_trace = true}, {}, {.has_trace = true}};
    CHECK_THAT(summary_text(report, "my out"), Contains("decode 'my out'\n") &&
                                                   Contains("decode 'my out/session3'\n") &&
                                                   !Contains("decode 'my out/session2'"));
}

}  // namespace
}  // namespace tracefab::test
