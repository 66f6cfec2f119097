// Whether a verb heeds each key of a config. It does if the key changes what the verb prints, writes or returns, be it
// by its effect, by a warning or by a refusal.
#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

#include "end_to_end/tool.hpp"
#include "host/lists.hpp"
#include "run/config_keys.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

/// Values as JSON text, by their keys. "linux.KEY" is inside "linux".
using Keys = std::map<std::string, std::string>;

struct KeySample {
    enum class Shows : std::uint8_t { Always, Never, UnlessGuestIsCut };

    std::string value;
    Shows shows = Shows::Always;  ///< Whether obeying it changes a result.
    Keys beside{};                ///< What it needs to have a meaning.
};

inline const KeySample& sample_of(const std::string& key) {
    using enum KeySample::Shows;
    static const std::map<std::string, KeySample> samples{
        {"format", {"1", Never}},
        {"description", {R"("Text")", Never}},
        {"platform", {R"("hikey")"}},
        {"set", {R"({"driver.copy_time": "3 us"})"}},
        {"schedule", {R"({"100 ns": {"clocks.atb": "1 MHz"}, "1000 s": {"funnel0": "reset"}})"}},
        {"workload", {R"("traces/fork-exec.json")"}},
        {"program", {R"(["nothing"])"}},
        {"sysroot", {R"("traces")"}},
        {"env", {R"(["A=1"])"}},
        {"session", {R"({"aux_size": "16K"})"}},
        {"script", {R"({"steps": [{"delay": "2 us"}]})"}},
        {"linux", {R"({"command": "true", "kernel": "nothing"})"}},
        {"out", {R"("elsewhere")"}},
        {"limit", {R"("500 ns")"}},
        {"for", {R"("100 us")"}},
        {"shuffle", {"3", Never}},
        {"seed", {"3", UnlessGuestIsCut}},
        {"verify", {"true"}},
        {"lockstep", {"true", Never, {{"limit", R"("20 us")"}}}},
        {"reg_log", {"true"}},
        {"waves", {R"("tmc_etr0")"}},
        {"waves_window", {R"("1us..2us")", Always, {{"waves", R"("tmc_etr0")"}}}},
        {"timeline", {"true"}},
        {"truth", {"true"}},
        {"repeat", {"2"}},
        {"timing", {"true"}},
        {"expect", {R"({"format": 2})"}},
        {"linux.command", {R"("false")", UnlessGuestIsCut}},
        {"linux.linux", {R"("7.3")"}},
        {"linux.file", {R"("nothing")"}},
        {"linux.module", {R"("nothing.ko")"}},
        {"linux.modules", {R"("nothing")"}},
        {"linux.kernel", {R"("nothing")"}},
        {"linux.append", {R"("marker=1")", UnlessGuestIsCut}},
        {"linux.gdb", {"70000"}},
        {"linux.junit", {R"("results.xml")"}},
        {"linux.selftests", {"true"}},
        {"linux.selftest", {R"("nothing")"}},
    };
    INFO("a new key needs a sample: " << key);
    REQUIRE(samples.contains(key));
    return samples.at(key);
}

inline std::vector<std::string> keys_in(std::span<const KeyInfo> table, const std::string& prefix = "") {
    return list_of(table, [&prefix](const KeyInfo& key) { return prefix + std::string(key.name); });
}

inline std::string config_text(const Keys& keys) {
    const std::string prefix = "linux.";
    std::string outer;
    std::string inner;
    for (const auto& [key, value] : keys) {
        const bool is_inner = key.starts_with(prefix);
        std::string& text = is_inner ? inner : outer;
        text += fmt::format("{}\"{}\": {}", text.empty() ? "" : ", ", key.substr(is_inner ? prefix.size() : 0), value);
    }
    return "{" + outer + (inner.empty() || keys.contains("linux") ? "" : R"(, "linux": {)" + inner + "}") + "}";
}

/// All that a user could see of the command, which finds the config as c.json.
inline std::string effects_of(const std::string& command, const Keys& keys) {
    const Workspace work;
    write_file(work / "c.json", config_text(keys));
    return work
        .shell("ln -s " + shipped("traces") + " . && " + tracefab_program() + " " + command + R"( >said 2>&1
            echo "status $?"; cat said; rm c.json said
            find . -name '.tracefab*' -prune -o -type f -print | sort | xargs -r cksum)")
        .out;
}

/// `base` must run under the command.
inline void check_keys_are_heeded(const std::string& command, const Keys& base, const std::vector<std::string>& keys) {
    const bool has_guest = base.contains("linux.command") || command.starts_with("linux");
    const std::string usual = effects_of(command, base);
    INFO("tracefab " << command << "\n" << config_text(base) << "\n" << usual);
    REQUIRE(!usual.starts_with("status 2"));
    for (const std::string& key : keys) {
        const KeySample& sample = sample_of(key);
        Keys changed = sample.beside;
        changed.insert(base.begin(), base.end());
        const std::string without = sample.beside.empty() ? usual : effects_of(command, changed);
        changed[key] = sample.value;
        const std::string with = effects_of(command, changed);
        CAPTURE(key, with);
        CHECK_THAT(with, !Catch::Contains("unknown key") && !Catch::StartsWith("status 70"));
        if (sample.shows == KeySample::Shows::Never) {
            // This also shows that no difference comes by chance.
            CHECK((with == without || with.find(in_quotes(key)) != std::string::npos));
        } else if (sample.shows == KeySample::Shows::Always || !has_guest) {
            CHECK(with != without);
        }
    }
}

/// Each keeps its files.
inline const std::vector<std::string> commands_for_any_config{"run c.json", "test c.json --out o",
                                                              "sweep c.json --vary tmc_etf0.size=8KiB --keep --out o"};

inline const Keys board_only{{"format", "1"}, {"platform", R"("db410c")"}};

inline Keys on_board(Keys keys) {
    keys.insert(board_only.begin(), board_only.end());
    return keys;
}

}  // namespace tracefab::test
