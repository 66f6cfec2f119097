// Seeded runs with an STM beside the ETMs, on fabrics that are small and slow enough to stall, drop and wrap.
#include <fmt/format.h>

#include <algorithm>

#include "config/json_syntax.hpp"
#include "random/choices.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "support/listed_messages.hpp"

namespace tracefab::test {
namespace {

std::string draw_writers(Choices& choices) {
    std::string steps;
    for (unsigned cpu = 1, end = 2 + choices.below(3); cpu < end; ++cpu) {
        const std::string text(1 + choices.below(400), static_cast<char>('a' + cpu));
        const unsigned channel = choices.below(600);
        const unsigned count = 1 + choices.below(20);
        const std::string kind = choices.pick({"true", "false"});
        steps += fmt::format(
            R"({{"thread": [{{"pin": [{}]}}, {{"message": "{}", "channel": {}, "count": {}, "guaranteed": {}, "every": "{}"}}]}},)",
            cpu, text, channel, count, kind, choices.pick({"0 us", "3 us", "11 us"}));
    }
    return fmt::format(R"({{"format": 1, "programs": {{"main": [{} {{"compute": {}}}]}}}})", steps,
                       1000 + choices.below(40'000));
}

std::string draw_sessions(Choices& choices, const std::string& platform) {
    const std::string sink = choices.pick({"tmc_etr0", "tpiu0", platform == "juno-r2" ? "tmc_etf1" : "tmc_etf0"});
    const std::string sysfs = fmt::format(R"({{"sysfs": true, "sink": "{}")", sink);
    if (sink == "tpiu0" && choices.one_in(2)) {
        return fmt::format(
            R"("session": [{{"event": "cs_etm/@tmc_etr0/u", "per_thread": true}}, {}, "sources": ["stm0"]}}])", sysfs);
    }
    const std::string buffer = sink == "tmc_etr0" ? choices.pick({"", R"(, "buffer_size": "8K")"}) : "";
    return fmt::format(R"("session": {}{}}}, "repeat": {})", sysfs, buffer, choices.pick({"1", "1", "2"}));
}

/// Captures into Juno's ETF several times, while another CPU goes on storing.
std::string draw_script(Choices& choices) {
    std::string stores;
    for (unsigned left = 1 + choices.below(4); left != 0; --left) {
        for (const auto& [key, values] : std::vector<std::pair<std::string, std::vector<std::string>>>{
                 {R"(, {"message")", {"0", "255", R"("flag")", R"("trigger")"}},
                 {R"(, "step")", {"0", "1", R"("0xFFFFFFFF")"}},
                 {R"(, "width")", {"8", "16", "32", "64"}},
                 {R"(, "timestamp")", {"true", "false"}},
                 {R"(, "guaranteed")", {"true", "false"}},
                 {R"(, "every")", {R"("0 ns")", R"("70 ns")"}},
                 {R"(, "count")", {"30}", "700}"}}}) {
            stores += key + ": " + choices.pick(values);
        }
    }
    const std::string period = choices.pick({"100", "900"});
    return fmt::format(R"("limit": "2 ms", "script": {{"include": "{}", "cpus": {{"1": [{{"wait": "go"}}{}], "0": [
        {{"call": "open_funnel", "with": {{"funnel": "funnel0", "input": 2}}}},
        {{"call": "open_funnel", "with": {{"funnel": "funnel0", "input": 1}}}},
        {{"call": "open_funnel", "with": {{"funnel": "funnel2", "input": 0}}}},
        {{"loop": 3, "steps": [{{"call": "start_tmc", "with": {{"tmc": "tmc_etf0"}}}}, {{"call": "start_stm"}},
            {{"write": "stm0.STMSYNCR", "value": {}}}, {{"signal": "go"}}, {{"call": "trace", "with": {{"instructions": 300}}}},
            {{"call": "stop_tmc", "with": {{"tmc": "tmc_etf0"}}}}, {{"dump": "t.bin", "sink": "tmc_etf0"}},
            {{"write": "tmc_etf0.CTL", "value": 0}}]}}]}}}})",
                       (source_dir() / "configs/script-library.json").string(), stores, period);
}

std::string draw_config(Choices& choices) {
    const bool is_script = choices.one_in(3);
    const std::string platform = is_script ? "juno" : choices.pick({"juno", "juno-r2", "db410c"});
    std::string settings = R"("os.kernel_in_sysfs": false)";
    for (const auto& [key, values] :
         std::vector<std::pair<std::string, std::vector<std::string>>>{{"clocks.atb", {"19 MHz", "97 MHz", "400 MHz"}},
                                                                       {"tmc_etf0.size", {"2K", "8K", "64K"}},
                                                                       {"stm0.width", {"8", "32"}},
                                                                       {"stm0.fifo_size", {"32", "128"}},
                                                                       {"stm0.latency", {"0 ns", "10 ns"}}}) {
        settings += fmt::format(R"(, "{}": "{}")", key, choices.pick(values));
    }
    return fmt::format(R"({{"format": 1, "platform": "{}", "workload": "workload.json", "set": {{{}}}, {}}})", platform,
                       settings, is_script ? draw_script(choices) : draw_sessions(choices, platform));
}

TEST_CASE("in random runs with an STM, the report counts the messages that the lister gives") {
    const unsigned seed = GENERATE(range(0U, 120U));
    const ScratchDir folder;
    Choices choices(seed);
    write_file(folder / "workload.json", draw_writers(choices));
    write_file(folder / "run.json", draw_config(choices));
    const auto run = [&](const std::string& flags) {
        return shell("cd " + quoted_word(folder.path()) + " && " + quoted_word(build_dir() / "bin/tracefab") +
                     " run run.json --verify " + flags);
    };
    const CommandResult result = run("");
    INFO(seed << ": " << read_file(folder / "run.json") << read_file(folder / "workload.json") << result.out
              << result.err);
    // A buffer that wraps may keep no sync.
    REQUIRE((result.status == 0 || result.out.find("the trace holds no") != std::string::npos));

    std::uint64_t listed = 0;
    for (const std::filesystem::path& session : {folder / "out", folder / "out/session2"}) {
        if (exists(session / "snapshot/stm0.ini")) {
            listed += std::ranges::count(listed_messages(session), false, &ListedMessage::is_loss);
        }
    }
    const Json report = read_json(folder / "out/report.json");
    CHECK(report.find("messages")->find("delivered")->scalar() == std::to_string(listed));
    CHECK(report.find("messages")->find("misleading")->scalar() == "0");
    run(seed % 4 == 0 ? "--out other --shuffle 1 --lockstep" : "--out other --shuffle 1");
    CHECK(shell("cd " + quoted_word(folder.path()) + " && diff -rq out other").out.empty());
}

}  // namespace
}  // namespace tracefab::test
