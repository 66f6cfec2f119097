#include <map>
#include <sstream>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// out/waves.vcd as GTKWave reads it: converted to FST and back.
class Waves {
public:
    explicit Waves(const Workspace& work) {
        const CommandResult converted = work.shell("vcd2fst out/waves.vcd waves.fst && fst2vcd waves.fst");
        REQUIRE(converted.status == 0);
        REQUIRE(converted.err.empty());
        std::istringstream words(converted.out);
        read_declarations(words);
        std::uint64_t time = 0;
        for (std::string word; words >> word;) {
            std::string code = word.substr(1);
            if (word[0] == '#') {
                end = time = std::stoull(code);
            } else if (word[0] == 'b' || word[0] == 's') {
                words >> code;
                changes_[code][time] = word.substr(1);
            } else if (word[0] != '$') {
                changes_[code][time] = word.substr(0, 1);
            }
        }
    }

    bool has(const std::string& signal) const { return codes_.contains(signal); }
    const std::map<std::uint64_t, std::string>& changes(const std::string& signal) const {
        return changes_.at(codes_.at(signal));
    }
    const std::string& at(const std::string& signal, std::uint64_t time) const {
        return std::prev(changes(signal).upper_bound(time))->second;
    }
    std::uint64_t number_at(const std::string& signal, std::uint64_t time) const {
        return std::stoull(at(signal, time), nullptr, 2);
    }

    /// The edges of a clock at which a channel's valid is high, and its ready is as given.
    std::vector<std::uint64_t> edges(const std::string& channel, std::uint64_t period, bool ready) const {
        std::vector<std::uint64_t> found;
        for (std::uint64_t time = period; time < end; time += period) {
            if (at(channel + "valid", time) == "1" && (at(channel + "ready", time) == "1") == ready) {
                found.push_back(time);
            }
        }
        return found;
    }

    std::uint64_t end = 0;

private:
    void read_declarations(std::istream& words) {
        std::vector<std::string> scopes{""};
        for (std::string word; words >> word && word != "$enddefinitions";) {
            std::string code;
            if (word == "$scope") {
                words >> word >> word;
                scopes.push_back(scopes.back() + word + ".");
            } else if (word == "$upscope") {
                scopes.pop_back();
            } else if (word == "$var") {
                words >> word >> word >> code >> word;
                codes_[scopes.back() + word] = code;
            }
        }
    }

    std::map<std::string, std::string> codes_;
    std::map<std::string, std::map<std::uint64_t, std::string>> changes_;
};

constexpr std::uint64_t atb_period = 2500;
constexpr const char* squeezed_juno =
    "-e cs_etm/@tmc_etr0/u --per-thread --set clocks.atb=400MHz --set tmc_etf0.size=1K --set "
    "memory.write_latency=20us ";

TEST_CASE("the waves carry the trace itself, and every stall that was counted") {
    const Workspace work;
    work.run_sort(std::string(squeezed_juno) + "--waves funnel0,tmc_etr0");
    const Waves waves(work);
    std::string bytes;
    for (const std::uint64_t time : waves.edges("funnel0.out.at", atb_period, true)) {
        for (std::uint64_t index = 0; index <= waves.number_at("funnel0.out.atbytes", time); ++index) {
            bytes += static_cast<char>(waves.number_at("funnel0.out.atdata", time) >> (8 * index));
        }
    }
    CHECK(bytes.size() == work.count("bytes.produced"));
    const std::string delivered = read_file(work.out() / "streams/etm0.bin");
    REQUIRE(delivered.size() > 10'000);
    CHECK(bytes.starts_with(delivered));
    REQUIRE(work.count("components.funnel0.out_stall_cycles") > 1000);
    CHECK(waves.edges("funnel0.out.at", atb_period, false).size() == work.count("components.funnel0.out_stall_cycles"));

    const std::vector<std::uint64_t> bursts = waves.edges("tmc_etr0.axi.aw", atb_period, true);
    CHECK(bursts.size() == work.count("components.tmc_etr0.bursts"));
    CHECK(waves.number_at("tmc_etr0.axi.awaddr", bursts.at(0)) == work.count("buffers.0.address"));
    std::string states;
    for (const auto& change : waves.changes("tmc_etr0.state")) {
        states += change.second + " ";
    }
    CHECK_THAT(states, Catch::StartsWith("disabled running flushing ") && Catch::EndsWith("stopped disabled "));
    CHECK(waves.number_at("tmc_etr0.fill", waves.end) == work.count("components.tmc_etr0.peak_bytes"));
    CHECK(!waves.has("tmc_etf0.state"));
}

TEST_CASE("the waves of the scatter-gather hang end with a read that is refused") {
    const Workspace work;
    work.run(shipped("configs/sg-hang.json") + " --waves tmc_etr0");
    const Waves waves(work);
    CHECK(waves.at("tmc_etr0.axi.rvalid", waves.end) + waves.at("tmc_etr0.axi.rready", waves.end) == "10");
    CHECK(waves.changes("tmc_etr0.axi.rvalid").rbegin()->first / 1000 ==
          Approx(work.count("hang.since_ns")).margin(20));
}

TEST_CASE("a window is that part of the whole") {
    const Workspace work;
    work.run_sort(std::string(squeezed_juno) + "--waves tmc_etf0");
    const Waves whole(work);
    write_file(work / "window.json", R"({"format": 1, "waves": ["tmc_etf0"], "waves_window": "100 us .. 0.15 ms"})");
    work.run_sort(std::string(squeezed_juno) + "window.json");
    const Waves part(work);
    CHECK(part.changes("tmc_etf0.fill").begin()->first == 100'000'000);
    CHECK(part.end == 150'000'000);
    REQUIRE(part.changes("tmc_etf0.fill").size() > 10);
    for (std::uint64_t time = 100'000'000; time <= part.end; time += atb_period) {
        for (const char* signal : {"tmc_etf0.fill", "tmc_etf0.in.atvalid", "tmc_etf0.out.atready"}) {
            REQUIRE(part.at(signal, time) == whole.at(signal, time));
        }
    }
    CHECK_THAT(work.run_sort("--waves all --waves-window 1s..").err, Catch::Contains("before the window"));
}

TEST_CASE("watching changes nothing, and sees the same at any pace") {
    const Workspace work;
    for (const std::string& run : {shipped("configs/sg-hang.json"),
                                   "--platform k3 --limit 40us --workload " + shipped("traces/sort-rv64.tfr")}) {
        work.tracefab("run " + run + " --out plain");
        work.tracefab("run " + run + " --waves all --waves-window ..100us --timeline --out watched");
        work.tracefab("run " + run + " --waves all --waves-window ..100us --timeline --lockstep --out lockstep");
        CHECK(work.shell("diff -rq -x .tracefab-manifest plain watched").out ==
              "Only in watched: timeline.json\nOnly in watched: waves.vcd\n");
        CHECK(work.shell("diff -rq watched lockstep").status == 0);
    }
}

TEST_CASE("a bad choice of waves is refused") {
    const Workspace work;
    for (const auto& [arguments, cause] :
         std::vector<std::pair<std::string, std::string>>{{"--waves tmc_etr", R"(did you mean "tmc_etr0")"},
                                                          {"--waves cpu0", "carries no trace"},
                                                          {"--waves-window 1us..2us", "a window needs waves"},
                                                          {"--waves all --waves-window 1us", "FROM..TO"},
                                                          {"--waves all --waves-window 2us..1us", "must end after"}}) {
        CHECK_THAT(work.run_sort(arguments, 2).err, Catch::Contains(cause));
    }
}

TEST_CASE("the timeline has each task, harvest and gap, and no two slices of a track overlap") {
    const Workspace work;
    work.run(shipped("configs/fork-loss.json") + " --timeline");
    const auto query = [&work](const std::string& filter) {
        return work.shell("jq -cj " + quoted_word(".traceEvents | " + filter) + " out/timeline.json").out;
    };
    CHECK(query(R"(map(select(.name == "fork") | .args.task) | unique | length)") ==
          work.report("scheduler.tasks").scalar());
    CHECK(query(R"(map(select(.name == "harvest") | [(.ts * 1000 + 1e-4 | floor), .args.bytes]))") ==
          work.shell("jq -cj '.harvests | map([.time_ns, .size])' out/report.json").out);
    CHECK(query("map(.args.instructions) | add") == work.report("gap_totals.instructions").scalar());
    CHECK(query(R"(map(select(.ph == "C" and .name == "tmc_etr0") | .args.bytes) | max)") ==
          work.report("components.tmc_etr0.peak_bytes").scalar());
    CHECK(
        query(
            R"(map(select(.ph == "X")) | group_by(.tid) | map(sort_by(.ts) | [.[:-1], .[1:]] | transpose[] | .[0].ts + .[0].dur <= .[1].ts + 1e-6) | unique)") ==
        "[true]");
}

}  // namespace
}  // namespace tracefab::test
